/* gtrace's subcommands. `argv[0]` is "gtrace NAME"; the result is the exit status. */
#pragma once

int gt_command_info(int argc, char **argv);
int gt_command_record(int argc, char **argv);
int gt_command_start(int argc, char **argv);
int gt_command_stop(int argc, char **argv);
int gt_command_import(int argc, char **argv);
int gt_command_report(int argc, char **argv);
int gt_command_diff(int argc, char **argv);
int gt_command_baseline(int argc, char **argv);
int gt_command_export(int argc, char **argv);
int gt_command_symbolize(int argc, char **argv);
int gt_command_doctor(int argc, char **argv);
