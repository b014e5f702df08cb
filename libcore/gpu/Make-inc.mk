libcore_a_SOURCES += \
	libcore/gpu/amd.c \
	libcore/gpu/amd_metrics.c \
	libcore/gpu/amd_metrics.h \
	libcore/gpu/amd_sysfs.c \
	libcore/gpu/amd_sysfs.h \
	libcore/gpu/backend.h \
	libcore/gpu/gpu.c \
	libcore/gpu/gpu.h \
	libcore/gpu/gres.c \
	libcore/gpu/gres.h \
	libcore/gpu/identity.c \
	libcore/gpu/identity.h \
	libcore/gpu/locate.c \
	libcore/gpu/locate.h \
	libcore/gpu/rsmi.c \
	libcore/gpu/rsmi.h \
	libcore/gpu/simulated.c

unit_tests_SOURCES += \
	tests/unit/amd.c \
	tests/unit/gres.c
