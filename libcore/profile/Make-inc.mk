libcore_a_SOURCES += \
	libcore/profile/accrual.c \
	libcore/profile/accrual.h \
	libcore/profile/histogram.c \
	libcore/profile/histogram.h \
	libcore/profile/meter.c \
	libcore/profile/meter.h \
	libcore/profile/pacer.c \
	libcore/profile/pacer.h \
	libcore/profile/profile.c \
	libcore/profile/profile.h \
	libcore/profile/profile_json.c \
	libcore/profile/profile_json.h
