libcore_a_SOURCES += \
	sim/device.c \
	sim/device.h \
	sim/gpu.c \
	sim/gpu.h \
	sim/response.c \
	sim/response.h

bin_PROGRAMS += minos-load
minos_load_SOURCES = sim/load.c
minos_load_LDADD = $(CORE_LIBS)
