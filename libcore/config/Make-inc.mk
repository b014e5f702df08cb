libcore_a_SOURCES += \
	libcore/config/config.c \
	libcore/config/config.h \
	libcore/config/settings.c \
	libcore/config/settings.h

unit_tests_SOURCES += \
	tests/unit/config.c
