minos_SOURCES += \
	cli/arguments.c \
	cli/arguments.h \
	cli/command.c \
	cli/command.h \
	cli/curve.c \
	cli/curve.h \
	cli/goal_options.c \
	cli/goal_options.h \
	cli/import.c \
	cli/jobs.c \
	cli/main.c \
	cli/neighbors.c \
	cli/output.c \
	cli/output.h \
	cli/predict.c \
	cli/recall.c \
	cli/recall.h \
	cli/release.c \
	cli/run.c \
	cli/show.c \
	cli/status.c \
	cli/sweep.c \
	cli/workloads.c
