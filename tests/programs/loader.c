// SPDX-License-Identifier: GPL-2.0
/* loader LIBRARY...: loads each in turn, runs its in_plugin() for $PLUGIN_ROUNDS, and unloads it. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	unsigned long rounds = strtoul(getenv("PLUGIN_ROUNDS") ?: "20000000", NULL, 10);

	for (int i = 1; i < argc; i++) {
		void *library = dlopen(argv[i], RTLD_NOW);
		void (*in_plugin)(unsigned long rounds);

		if (!library) {
			fprintf(stderr, "%s\n", dlerror());
			return 1;
		}
		in_plugin = (void (*)(unsigned long))dlsym(library, "in_plugin");
		in_plugin(rounds);
		dlclose(library);
	}
	return 0;
}
