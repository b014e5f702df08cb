libcore_a_SOURCES += \
	libcore/doctor/checks.h \
	libcore/doctor/doctor.c \
	libcore/doctor/doctor.h \
	libcore/doctor/files.c \
	libcore/doctor/gpus.c \
	libcore/doctor/plugin.c \
	libcore/doctor/records.c \
	libcore/doctor/sensors.c \
	libcore/doctor/slurm.c
