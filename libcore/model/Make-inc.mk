# The sampler links only what host.c calls, and none of that uses LAPACKE.
libcore_a_SOURCES += \
	libcore/model/counters.c \
	libcore/model/counters.h \
	libcore/model/feature.c \
	libcore/model/feature.h \
	libcore/model/gpu_draw.c \
	libcore/model/gpu_draw.h \
	libcore/model/host.c \
	libcore/model/host.h \
	libcore/model/ledger.c \
	libcore/model/ledger.h \
	libcore/model/model.c \
	libcore/model/model.h \
	libcore/model/os.c \
	libcore/model/os.h \
	libcore/model/probe.c \
	libcore/model/probe.h \
	libcore/model/sensors.c \
	libcore/model/sensors.h

minos_SOURCES +=

unit_tests_SOURCES +=
