# SPDX-License-Identifier: GPL-2.0
# Installs and packs what is built. The top Makefile includes this.

PREFIX ?= /usr/local
share = $(DESTDIR)$(PREFIX)/share
service_files := $(addprefix packaging/,fieldprof.conf fieldprof.service S60fieldprof)
release := fieldprof-$(VERSION)
bundle := $O/$(release)-$(target)
pack = tar --owner=0 --group=0 --sort=name -czf $@

.PHONY: install bundle dist deb

# Each command's page is its --help, so only a program that runs here can give them.
install: agent
	install -D $O/fieldprof '$(DESTDIR)$(PREFIX)/bin/fieldprof'
	install -Dm644 -t '$(share)/man/man1' packaging/man/fieldprof.1
	install -Dm644 -t '$(share)/man/man5' packaging/man/fieldprof.conf.5
	$(if $(CROSS_COMPILE),,packaging/man/from-help $O/fieldprof '$(share)/man/man1')
	install -Dm644 -t '$(DESTDIR)$(PREFIX)/include' shared/fieldprof_mark.h
	install -Dm644 packaging/fieldprof.bash '$(share)/bash-completion/completions/fieldprof'
	install -Dm644 -t '$(share)/doc/fieldprof' README.md
	find docs -type f -exec install -Dm644 {} '$(share)/doc/fieldprof/'{} \;
	install -Dm644 -t '$(share)/doc/fieldprof/examples' $(service_files)
	sed -i 's|/usr/bin/fieldprof|$(PREFIX)/bin/fieldprof|' '$(share)'/doc/fieldprof/examples/*

bundle: $(bundle).tar.gz

# A board's events are named only if they differ from the default, which may fall back to a timer.
$(bundle).tar.gz: agent module
	$(call show,TAR)
	$Qrm -rf $(bundle) && mkdir $(bundle) && cp $(service_files) packaging/install shared/fieldprof_mark.h $(bundle)
	$Q$(STRIP) -o $(bundle)/fieldprof $O/fieldprof
	$QSTRIP='$(STRIP)' packaging/strip-module $(module_dir)/fieldprof.ko $(bundle)/fieldprof.ko
	$Q$(if $(filter-out cycles,$(EVENTS)),sed -i 's/^#event = .*/event = $(EVENTS)/' $(bundle)/fieldprof.conf)
	$Q$(pack) -C $O $(notdir $(bundle))

dist: build/$(release).tar.gz

build/$(release).tar.gz: FORCE
	$(call show,TAR)
	@mkdir -p $(@D)
	$Q$(pack) --exclude-from=packaging/not-source --transform='s|^|$(release)/|S' .ci .clang-* .gitignore \
		COPYING Kconfig Makefile README.md agent boards docs events kmod packaging shared tests

deb: dist
	rm -rf build/deb && mkdir build/deb
	cp build/$(release).tar.gz build/deb/fieldprof_$(VERSION).orig.tar.gz
	tar -xf build/$(release).tar.gz -C build/deb
	cp -r packaging/debian build/deb/$(release)
	cd build/deb/$(release) && MAKEFLAGS= dpkg-buildpackage --no-sign
