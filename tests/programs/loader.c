// SPDX-License-Identifier: GPL-2.0
/* loader LIBRARY...: loads each in turn, runs its in_plugin() for a while, and unloads it. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		void *library = dlopen(argv[i], RTLD_NOW);
		void (*in_plugin)(unsigned long rounds);

		if (!library) {
			fprintf(stderr, "%s\n", dlerror());
			return 1;
		}
		in_plugin = (void (*)(unsigned long))dlsym(library, "in_plugin");
		in_plugin(20000000);
		dlclose(library);
	}
	return 0;
}
