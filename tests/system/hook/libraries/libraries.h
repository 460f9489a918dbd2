/* The small shared libraries that share a process with the preloaded one. */
#ifndef TESTS_HOOK_LIBRARIES_H
#define TESTS_HOOK_LIBRARIES_H

#ifdef __aarch64__
#define GLIBC_FIRST_VERSION "GLIBC_2.17"
#else
#define GLIBC_FIRST_VERSION "GLIBC_2.2.5"
#endif

/* Defined by two layers. Each counts itself and those that RTLD_NEXT finds behind it. */
int layer_depth(void);
int cuLayerDepth(void);

/* dlsym(RTLD_NEXT, name), asked from inside the upper layer: by its import, or by `look_up`. */
void *layer_find_next(const char *name);
void *layer_find_next_by(void *(*look_up)(void *, const char *), const char *name);

/* dlsym(RTLD_NEXT, name), asked from behind glibc. */
void *late_find_next(const char *name);

/* dlsym(RTLD_DEFAULT, name) and dlsym(RTLD_NEXT, name), asked from inside the plugin. */
void *plugin_find(const char *name);
void *plugin_find_next(const char *name);

/* Opens a library that only the plugin's own search path leads to. */
void *plugin_open(void);

/* Makes a driver call that the plugin imports. */
int plugin_call(void);

#endif
