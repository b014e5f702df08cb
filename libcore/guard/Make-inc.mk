libcore_a_SOURCES += \
	libcore/guard/guard.c \
	libcore/guard/guard.h \
	libcore/guard/phases.c \
	libcore/guard/phases.h \
	libcore/guard/plan.c \
	libcore/guard/plan.h \
	libcore/guard/steering.c \
	libcore/guard/steering.h
