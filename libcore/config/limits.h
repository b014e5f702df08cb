/* The sizes of text in minos.conf. */
#ifndef MINOS_CONFIG_LIMITS_H
#define MINOS_CONFIG_LIMITS_H

#define CONFIG_PATH_SIZE 256
#define CONFIG_LIST_SIZE 2048
#define CONFIG_NAME_SIZE 64

#endif
