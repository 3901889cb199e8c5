#include "tools/page/page.h"

#include <stdarg.h>
#include <stdlib.h>

#include "tools/cli.h"
#include "writer/base/text.h"

/* ccache:disable, as releases that predate #embed miss changes to these files. */
static const unsigned char style[] = {
#embed "page.css"
};

static const unsigned char script[] = {
#embed "units.js" suffix(, )
#embed "charts.js" suffix(, )
#embed "tables.js" suffix(, )
#embed "timeline.js" suffix(, )
#embed "flame.js" suffix(, )
#embed "page.js"
};

static const char *const units[] = {"id",      "count", "time", "moment", "bytes",  "rate",
                                    "percent", "word",  "name", "prose",  "change", "histogram"};
static const char *const tones[] = {"plain", "good", "warning", "bad"};

static struct gt_bytes *next_value(struct gt_page *page)
{
    if (page->needs_comma)
        gt_bytes_put_byte(&page->json, ',');
    page->needs_comma = true;
    return &page->json;
}

void gt_page_open(struct gt_page *page, char bracket)
{
    gt_bytes_put_byte(next_value(page), (uint8_t)bracket);
    page->needs_comma = false;
}

void gt_page_close(struct gt_page *page, char bracket)
{
    gt_bytes_put_byte(&page->json, (uint8_t)bracket);
    page->needs_comma = true;
}

void gt_page_key(struct gt_page *page, const char *key)
{
    gt_bytes_printf(next_value(page), "\"%s\":", key);
    page->needs_comma = false;
}

void gt_page_number(struct gt_page *page, double value)
{
    struct gt_bytes *json = next_value(page);
    if (!isfinite(value))
        gt_bytes_put_text(json, "null");
    else if (value >= 0 && value < 1e19 && value == floor(value))
        gt_put_decimal(json, (uint64_t)value);
    else
        gt_bytes_printf(json, "%.10g", value);
}

/* In JSON a < can only be inside a string, and without one nothing can end the script element. */
static void put_json(struct gt_page *page, struct gt_view json)
{
    struct gt_bytes *out = next_value(page);
    for (size_t i = 0; i < json.size; i++) {
        if (json.data[i] == '<')
            gt_bytes_put_text(out, "\\u003c");
        else
            gt_bytes_put_byte(out, json.data[i]);
    }
}

void gt_page_text(struct gt_page *page, const char *text)
{
    if (!text) {
        gt_page_number(page, NAN);
        return;
    }
    /* Control codes and direction overrides are spelled out, as on a terminal. */
    struct gt_bytes plain = {0}, quoted = {0};
    gt_put_plain_text(&plain, gt_view_of_text(text));
    gt_put_json_string(&quoted, gt_view_of(&plain));
    gt_check_memory(!plain.failed && !quoted.failed);
    put_json(page, gt_view_of(&quoted));
    gt_bytes_free(&quoted);
    gt_bytes_free(&plain);
}

static void put_member(struct gt_page *page, const char *key, const char *text)
{
    gt_page_key(page, key);
    gt_page_text(page, text);
}

void gt_page_block(struct gt_page *page, const char *type)
{
    gt_page_open(page, '{');
    put_member(page, "type", type);
}

void gt_page_section(struct gt_page *page, const char *title)
{
    gt_page_block(page, "section");
    put_member(page, "title", title);
    gt_page_close(page, '}');
}

void gt_page_note(struct gt_page *page, enum gt_page_tone tone, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    gt_check_memory(vasprintf(&text, format, arguments) >= 0);
    va_end(arguments);
    gt_page_block(page, "note");
    put_member(page, "tone", tones[tone]);
    put_member(page, "text", text);
    gt_page_close(page, '}');
    free(text);
}

void gt_page_figure(struct gt_page *page, const char *label, enum gt_page_unit unit, double value)
{
    gt_page_block(page, "figure");
    put_member(page, "label", label);
    put_member(page, "unit", units[unit]);
    gt_page_key(page, "value");
    gt_page_number(page, value);
    gt_page_close(page, '}');
}

void gt_page_table(struct gt_page *page, const struct gt_page_column *columns)
{
    gt_page_block(page, "table");
    gt_page_key(page, "columns");
    gt_page_open(page, '[');
    for (; columns->title; columns++) {
        gt_page_open(page, '{');
        put_member(page, "title", columns->title);
        put_member(page, "unit", units[columns->unit]);
        gt_page_close(page, '}');
    }
    gt_page_close(page, ']');
    gt_page_key(page, "cells");
    gt_page_open(page, '[');
}

void gt_page_table_end(struct gt_page *page)
{
    gt_page_close(page, ']');
    gt_page_close(page, '}');
}

void gt_page_name(struct gt_page *page, const char *brief, const char *full)
{
    gt_page_open(page, '{');
    put_member(page, "text", brief);
    if (strcmp(brief, full) != 0)
        put_member(page, "full", full);
    gt_page_close(page, '}');
}

void gt_page_verdict(struct gt_page *page, enum gt_page_tone tone, const char *text)
{
    gt_page_open(page, '{');
    put_member(page, "text", text);
    put_member(page, "tone", tones[tone]);
    gt_page_close(page, '}');
}

void gt_histogram_start(struct gt_histogram *histogram, uint64_t low, uint64_t high)
{
    double from = (double)GT_MAX(low, 1), to = GT_MAX((double)high, from + 1) * (1 + 1e-9);
    *histogram = (struct gt_histogram){from, to, GT_HISTOGRAM_BINS / log(to / from)};
}

void gt_page_histogram(struct gt_page *page, const struct gt_histogram *first,
                       const struct gt_histogram *second)
{
    const struct gt_histogram *sides[] = {first, second};
    gt_page_open(page, '{');
    gt_page_key(page, "low");
    gt_page_number(page, first->low);
    gt_page_key(page, "high");
    gt_page_number(page, round(first->high));
    gt_page_key(page, "sides");
    gt_page_open(page, '[');
    for (size_t side = 0; side < GT_COUNT(sides) && sides[side]; side++) {
        gt_page_open(page, '[');
        for (size_t bin = 0; bin < GT_HISTOGRAM_BINS; bin++)
            gt_page_number(page, (double)sides[side]->counts[bin]);
        gt_page_close(page, ']');
    }
    gt_page_close(page, ']');
    gt_page_close(page, '}');
}

void gt_page_finish(struct gt_page *page, struct gt_bytes *out)
{
    struct gt_page head = {0};
    put_member(&head, "title", page->title);
    put_member(&head, "version", GT_VERSION);
    gt_page_key(&head, "origin");
    gt_page_number(&head, (double)page->origin);
    put_member(&head, "first", page->sides[0]);
    put_member(&head, "second", page->sides[1]);
    gt_page_key(&head, "blocks");

    gt_bytes_put_text(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                           "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src "
                           "'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'\">\n"
                           "<meta name=\"viewport\" content=\"width=device-width\">\n"
                           "<title>gtrace</title>\n<style>\n");
    gt_bytes_put(out, style, sizeof(style));
    gt_bytes_put_text(out, "</style>\n<body>\n"
                           "<noscript>This page needs JavaScript. If a CI server blocks it, "
                           "download the file and open it.</noscript>\n"
                           "<script type=\"application/json\" id=\"data\">{");
    gt_bytes_put(out, head.json.data, head.json.size);
    gt_bytes_put_byte(out, '[');
    gt_bytes_put(out, page->json.data, page->json.size);
    gt_bytes_put_text(out, "]}</script>\n<script>\n'use strict';\n");
    gt_bytes_put(out, script, sizeof(script));
    gt_bytes_put_text(out, "</script>\n</html>\n");
    gt_check_memory(!head.json.failed && !page->json.failed && !out->failed);
    gt_bytes_free(&head.json);
    gt_bytes_free(&page->json);
}
