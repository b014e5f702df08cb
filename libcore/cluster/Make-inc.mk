libcore_a_SOURCES += \
	libcore/cluster/account.c \
	libcore/cluster/account.h \
	libcore/cluster/source.c \
	libcore/cluster/source.h
