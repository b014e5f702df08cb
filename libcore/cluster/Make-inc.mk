libcore_a_SOURCES += \
	libcore/cluster/account.c \
	libcore/cluster/account.h \
	libcore/cluster/deliver.c \
	libcore/cluster/health.c \
	libcore/cluster/health.h \
	libcore/cluster/manifest.c \
	libcore/cluster/manifest.h \
	libcore/cluster/shared.c \
	libcore/cluster/shared.h \
	libcore/cluster/source.c \
	libcore/cluster/source.h \
	libcore/cluster/spool.c \
	libcore/cluster/spool.h
