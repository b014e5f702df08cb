libcore_a_SOURCES += \
	libcore/node/agreement.c \
	libcore/node/agreement.h \
	libcore/node/caps.c \
	libcore/node/caps.h \
	libcore/node/control.c \
	libcore/node/control.h \
	libcore/node/controller.c \
	libcore/node/controller.h \
	libcore/node/decide.c \
	libcore/node/decide.h \
	libcore/node/devices.c \
	libcore/node/devices.h \
	libcore/node/finish.c \
	libcore/node/finish.h \
	libcore/node/helper.c \
	libcore/node/helper.h \
	libcore/node/join.c \
	libcore/node/join.h \
	libcore/node/outbox.c \
	libcore/node/outbox.h \
	libcore/node/plan_file.c \
	libcore/node/plan_file.h \
	libcore/node/progress.c \
	libcore/node/progress.h \
	libcore/node/start.c \
	libcore/node/start.h \
	libcore/node/state.c \
	libcore/node/state.h \
	libcore/node/stop.c \
	libcore/node/stop.h \
	libcore/node/survey.c \
	libcore/node/survey.h

minos_SOURCES += \
	cli/stop.c
