libcore_a_SOURCES += \
	libcore/policy/clocks.c \
	libcore/policy/clocks.h \
	libcore/policy/goal.c \
	libcore/policy/goal.h \
	libcore/policy/neighbors.c \
	libcore/policy/neighbors.h \
	libcore/policy/paper.c \
	libcore/policy/paper.h \
	libcore/policy/policy.c \
	libcore/policy/policy.h \
	libcore/policy/workload.c \
	libcore/policy/workload.h

unit_tests_SOURCES += \
	tests/unit/paper.c
