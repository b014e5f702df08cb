libcore_a_SOURCES += \
	libcore/cluster/account.c \
	libcore/cluster/account.h \
	libcore/cluster/batch.c \
	libcore/cluster/batch.h \
	libcore/cluster/deliver.c \
	libcore/cluster/health.c \
	libcore/cluster/health.h \
	libcore/cluster/intake.c \
	libcore/cluster/intake.h \
	libcore/cluster/keeper.c \
	libcore/cluster/keeper.h \
	libcore/cluster/manifest.c \
	libcore/cluster/manifest.h \
	libcore/cluster/shared.c \
	libcore/cluster/shared.h \
	libcore/cluster/ship.c \
	libcore/cluster/ship.h \
	libcore/cluster/snapshot.c \
	libcore/cluster/snapshot.h \
	libcore/cluster/source.c \
	libcore/cluster/source.h \
	libcore/cluster/spool.c \
	libcore/cluster/spool.h \
	libcore/cluster/transport.c \
	libcore/cluster/transport.h \
	libcore/cluster/user_files.c \
	libcore/cluster/user_files.h
