/* Annotates itself through NVIDIA's C header. Usage: annotate SCENE [COUNT] */
#include <errno.h>
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/sim/sim.h"

enum {
    THREADS = 8
};

static long count;

static nvtxEventAttributes_t named(const char *name)
{
    return (nvtxEventAttributes_t){NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                   .messageType = NVTX_MESSAGE_TYPE_ASCII, .message.ascii = name};
}

static void on_threads(void *(*run)(void *))
{
    pthread_t threads[THREADS];
    nvtxInitialize(NULL); /* the thread sanitizer objects to how the header does this lazily */
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, run, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

/* Prints what push and pop return. Each domain has a stack of its own. */
static void nesting(void)
{
    nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
    nvtxEventAttributes_t crossing = named("crossing");
    char reused[] = "outer";
    errno = EDOM;
    printf("%d ", nvtxRangePop());
    printf("%d ", nvtxRangePushA(reused));
    strcpy(reused, "inner");
    printf("%d ", nvtxRangePushA(reused));
    printf("%d ", nvtxDomainRangePushEx(domain, &crossing));
    nvtxMarkA("mark");
    printf("%d ", nvtxRangePop());
    printf("%d ", nvtxRangePop());
    printf("%d ", nvtxDomainRangePop(nvtxDomainCreateW(L"library")));
    nvtxRangeEnd(12345);
    nvtxRangeId_t id = nvtxRangeStartA("ended twice");
    nvtxRangeEnd(id);
    nvtxRangeEnd(id);
    nvtxRangePushA("never popped");
    nvtxRangeStartA("never ended");
    printf("%d\n", errno == EDOM);
}

#define MARK_PAYLOAD(type, member, value)         \
    event = named(#type);                         \
    event.payload.ullValue = 0xdeadbeefdeadbeef;  \
    event.payloadType = NVTX_PAYLOAD_TYPE_##type; \
    event.payload.member = (value);               \
    nvtxMarkEx(&event)

static void attributes(void)
{
    nvtxDomainHandle_t domain = nvtxDomainCreateW(L"dömäne");
    nvtxEventAttributes_t event = named(NULL);
    nvtxNameOsThreadA((uint32_t)gettid(), "first name");
    nvtxNameOsThreadW((uint32_t)gettid(), L"main ☃");
    nvtxNameCategoryA(7, "default's seven");
    nvtxDomainNameCategoryW(domain, 7, L"domain's seven");
    event.category = 7;
    event.colorType = NVTX_COLOR_ARGB;
    event.color = 0xff00ff7f;
    event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
    event.message.registered = nvtxDomainRegisterStringA(domain, "registered");
    nvtxDomainRangeEnd(domain, nvtxDomainRangeStartEx(domain, &event));
    event.message.registered = nvtxDomainRegisterStringW(NULL, L"wide registered");
    nvtxRangePushEx(&event);
    nvtxRangePop();
    nvtxRangePushW(L"aé€😀\xd800");
    nvtxRangePop();
    nvtxRangeEnd(nvtxRangeStartW(L""));
    nvtxRangePushA(NULL);
    nvtxRangePop();
    nvtxMarkEx(NULL);
    MARK_PAYLOAD(UNSIGNED_INT64, ullValue, UINT64_MAX);
    MARK_PAYLOAD(INT64, llValue, INT64_MIN);
    MARK_PAYLOAD(DOUBLE, dValue, 0.1);
    MARK_PAYLOAD(UNSIGNED_INT32, uiValue, UINT32_MAX);
    MARK_PAYLOAD(INT32, iValue, -5);
    MARK_PAYLOAD(FLOAT, fValue, 1.5F);
}

/* Names of every size up to 1 MiB, of every byte value. */
static void long_names(void)
{
    static char name[(1 << 20) + 1];
    for (size_t size = 1; size < sizeof(name); size *= 2) {
        for (size_t i = 0; i < size; i++)
            name[i] = (char)(i % 255 + 1);
        for (int i = 0; i < 3; i++)
            nvtxRangePushA(name);
        for (int i = 0; i < 3; i++)
            nvtxRangePop();
    }
}

static void *push_many(void *unused)
{
    for (long i = 0; i < count; i++) {
        nvtxRangePushA("outer");
        nvtxRangePushA("inner");
        nvtxRangePop();
        nvtxRangePop();
    }
    return NULL;
}

static void threads(void)
{
    on_threads(push_many);
}

static void *pass_range_on(void *unused)
{
    static _Atomic nvtxRangeId_t shared;
    for (long i = 0; i < count; i++)
        nvtxRangeEnd(__atomic_exchange_n((nvtxRangeId_t *)&shared, nvtxRangeStartA("passed"),
                                         __ATOMIC_SEQ_CST));
    return NULL;
}

/* Each range is ended by whichever thread starts the next. */
static void handover(void)
{
    on_threads(pass_range_on);
}

static void print_peak_memory(void)
{
    char line[256];
    FILE *status = fopen("/proc/self/status", "re");
    while (status && fgets(line, sizeof(line), status))
        if (!strncmp(line, "VmHWM:", 6))
            printf("%ld\n", strtol(line + 6, NULL, 10));
    if (status)
        fclose(status);
}

static void new_names(void)
{
    char name[64];
    for (long i = 0; i < count; i++) {
        snprintf(name, sizeof(name), "aten::linear, seq = %ld", i);
        nvtxRangePushA(name);
        nvtxRangePop();
    }
    print_peak_memory();
}

static void mark_registered(nvtxStringHandle_t name)
{
    nvtxMarkEx(&(nvtxEventAttributes_t){NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                        .messageType = NVTX_MESSAGE_TYPE_REGISTERED,
                                        .message.registered = name});
}

/* As the Python package does. At the end, three old handles are used again: the first, one from the
 * middle that was in regular use, and its neighbour that was not. */
static void new_registered_names(void)
{
    nvtxStringHandle_t first = NULL, regular = NULL, unused = NULL;
    char text[64];
    for (long i = 0; i < count; i++) {
        snprintf(text, sizeof(text), "request %ld", i);
        nvtxStringHandle_t name = nvtxDomainRegisterStringA(NULL, text);
        mark_registered(name);
        first = first ? first : name;
        regular = i == count / 2 ? name : regular;
        unused = i == count / 2 + 1 ? name : unused;
        if (regular && i % 50'000 == 0)
            mark_registered(regular);
    }
    mark_registered(first);
    mark_registered(regular);
    mark_registered(unused);
    print_peak_memory();
}

/* Marks with names of 1 MiB that do not compress. */
static void noise(void)
{
    static char bytes[16 << 20], name[(1 << 20) + 1];
    uint64_t seed = 0;
    for (size_t i = 0; i < sizeof(bytes); i++)
        bytes[i] = (char)(sim_random(&seed) % 255 + 1);
    for (size_t i = 0; i < (size_t)count; i++) {
        memcpy(name, bytes + i * sizeof(name) % (sizeof(bytes) - sizeof(name)), sizeof(name) - 1);
        nvtxMarkA(name);
    }
}

static void leak(void)
{
    for (long i = 0; i < count; i++)
        nvtxRangePushA("leaked");
    nvtxRangePushA("closed");
    nvtxRangePop();
    print_peak_memory();
}

static void idle(void)
{
    nvtxRangePushA("stuck");
    nvtxRangePushA("done");
    nvtxRangePop();
    getchar();
}

static void forks(void)
{
    nvtxDomainHandle_t domain = nvtxDomainCreateA("inherited");
    nvtxEventAttributes_t event = named("child");
    nvtxRangePushA("parent");
    for (long i = 0; i < count; i++) {
        if (!fork()) {
            nvtxDomainRangePushEx(domain, &event);
            nvtxDomainRangePop(domain);
            exit(nvtxRangePop());
        }
        nvtxMarkA("forked");
    }
    if (!fork())
        exit(0);
    for (int status; wait(&status) > 0;)
        if (status)
            exit(1);
    nvtxRangePop();
}

/* What libraries do when they are loaded, whether or not they are ever used. */
static void prepare_only(void)
{
    char line[256];
    nvtxDomainRegisterStringA(nvtxDomainCreateA("library"), "name");
    FILE *status = fopen("/proc/self/status", "re");
    while (status && fgets(line, sizeof(line), status))
        fputs(line, stdout);
    if (status)
        fclose(status);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {
#define SCENE(name) {#name, name}
        SCENE(nesting),
        SCENE(attributes),
        SCENE(long_names),
        SCENE(threads),
        SCENE(handover),
        SCENE(new_names),
        SCENE(leak),
        SCENE(idle),
        SCENE(forks),
        SCENE(prepare_only),
        SCENE(new_registered_names),
        SCENE(noise),
    };
    count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    for (size_t i = 0; argc > 1 && i < sizeof(scenes) / sizeof(scenes[0]); i++) {
        if (!strcmp(argv[1], scenes[i].name)) {
            scenes[i].play();
            return 0;
        }
    }
    return 2;
}
