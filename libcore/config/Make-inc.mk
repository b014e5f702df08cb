libcore_a_SOURCES += \
	libcore/config/cluster.c \
	libcore/config/cluster.h \
	libcore/config/config.c \
	libcore/config/config.h \
	libcore/config/gpu.c \
	libcore/config/gpu.h \
	libcore/config/host.c \
	libcore/config/host.h \
	libcore/config/limits.h \
	libcore/config/settings.c \
	libcore/config/settings.h \
	libcore/config/simulated.c \
	libcore/config/simulated.h
