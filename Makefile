# Gradespool. README.md lists the targets that people use.

BUILD ?= build
PREFIX ?= /usr/local
UNITS ?= $(PREFIX)/lib/systemd/system
CFLAGS ?= -O2 -g
PYTHON := /usr/bin/python3
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
MAKEFLAGS += --no-print-directory
JOBS := -j$(shell nproc)

BUILD_PACKAGES := gcc make libc6-dev pkgconf libglib2.0-dev libfcgi-dev libarchive-dev libjansson-dev libyaml-dev \
	libpq-dev libseccomp-dev libgit2-dev libexpat1-dev libcurl4-openssl-dev libcmark-gfm-dev \
	libcmark-gfm-extensions-dev libcjose-dev libssl-dev
STACK_PACKAGES := $(BUILD_PACKAGES) nginx postgresql crun openssl python3
TEST_PACKAGES := $(STACK_PACKAGES) runc g++ libcmocka-dev python3-pytest python3-requests python3-psycopg2 util-linux mount \
	python3-jsonschema python3-yaml cmake valgrind flake8 libgtest-dev slirp4netns default-jdk-headless nodejs apache2 \
	zip p7zip-full git mold netbase python3-pytest-xdist
DEB_PACKAGES := $(BUILD_PACKAGES) build-essential debhelper
SLOW_PACKAGES := $(TEST_PACKAGES) catch2 junit4 junit5 chromium chromium-driver python3-selenium fonts-dejavu-core podman \
	mmdebstrap docker-registry iproute2 $(DEB_PACKAGES) lintian pgbouncer prometheus qemu-system-x86 e2fsprogs python3-numpy \
	python3-matplotlib python3-pandas r-base-core maven libassertj-core-java libjacoco-java php-cli php-mbstring mono-mcs
EXAMPLE_PACKAGES := $(SLOW_PACKAGES) rustc golang-go ghc ocaml-nox
BENCH_PACKAGES := $(TEST_PACKAGES) catch2 junit4 junit5 python3-pandas wrk time
FUZZ_PACKAGES := $(TEST_PACKAGES) clang-22 libclang-rt-22-dev
LINT_PACKAGES := $(BUILD_PACKAGES) libcmocka-dev clang-format-22 clang-tidy-22 flake8 mypy shellcheck node-acorn

LIBRARIES := glib-2.0 jansson yaml-0.1 libarchive libpq libseccomp libgit2 expat libcurl fcgi libcmark-gfm cjose
INCLUDES = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(LIBRARIES) 2>/dev/null))
LDLIBS = -Wl,--as-needed $(shell pkg-config --libs $(LIBRARIES)) -lm -pthread
VERSION := $(shell sed -n 's/.*GRADESPOOL_VERSION "\(.*\)"/\1/p' config/lib/base.h)
COMMIT := $(shell git describe --always --abbrev=12 2>/dev/null || echo unknown)
COMMIT_TIME := $(shell git log -1 --format=%cI 2>/dev/null || echo unknown)
DEFINES = -std=gnu23 -D_GNU_SOURCE -I. --embed-dir=. --embed-dir=$(BUILD) -DBUILD_COMMIT='"$(COMMIT)"' \
	-DBUILD_TIME='"$(COMMIT_TIME)"'
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wno-unused-parameter -Wno-missing-field-initializers
# Debian's hardening=+all, with a stricter _FORTIFY_SOURCE and no variable that starts as garbage.
HARDENING := -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=3 -ftrivial-auto-var-init=zero -fstack-protector-strong \
	-fstack-clash-protection -Werror=format-security -Wl,-z,relro,-z,now

sources = $(sort $(shell find $(1) -name '*.c' -not -path '*/examples/*' -not -path '*/shims/*' -not -path '*/agent/*' \
	-not -path '*/speedups/tools/*' -not -path '*/speedups/interpreters/*'))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
agent = $(wildcard $(1:%=graders/sandbox/agent/%.c)) graders/sandbox/wire.c
TOOL_SOURCES := $(wildcard graders/sandbox/speedups/tools/*.c)
INTERPRETER_SOURCES := $(wildcard graders/sandbox/speedups/interpreters/*.c)
AGENT_SOURCES := $(call agent,* */*) $(TOOL_SOURCES) $(INTERPRETER_SOURCES)
SHARED_SOURCES := $(call sources,config spool graders)
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/*.c))
FUZZERS := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
ALL_SOURCES := $(call sources,config spool graders cgi-bin graderd tests/unit tests/fuzz tests/bench)

.PHONY: all programs unit-tests install deb image demo up down toolchain test test-slow test-full test-debian13 test-examples fuzzers fuzz bench lint format clean
.SECONDARY:

all: packages-BUILD
	@$(MAKE) $(JOBS) programs

programs: $(BUILD)/gradespool.fcgi $(BUILD)/graderd $(BUILD)/gradectl
	@:

unit-tests: $(UNIT_TESTS)
	@:

packages-%:
	@tests/install-packages.sh $($*_PACKAGES)

$(BUILD)/obj/%.o: %.c Makefile
	@mkdir -p $(@D)
	@echo "cc $<"
	@$(CC) $(DEFINES) $(INCLUDES) $(WARNINGS) $(CPPFLAGS) $(HARDENING) $(CFLAGS) $(SANITIZE) -MMD -MP -c -o $@ $<

# What is built first, for #embed.
EMBEDDED := $(addprefix $(BUILD)/,agent plain-agent tools resume.so examples.tar sql.bundle)
$(call objects,graders/sandbox/root/rootfs.c): $(BUILD)/agent
$(call objects,graders/sandbox/root/speedups.c): $(BUILD)/tools $(BUILD)/resume.so
$(call objects,graderd/ctl/exported.c): $(BUILD)/plain-agent
$(call objects,graderd/ctl/new.c): $(BUILD)/examples.tar
$(call objects,spool/schema.c): $(BUILD)/sql.bundle
$(call objects,cgi-bin/api/service.c): $(wildcard .git/logs/HEAD)

$(BUILD)/examples.tar: $(shell find graders/examples)
	@mkdir -p $(@D)
	@tar -cf $@ -C graders/examples --sort=name --mtime=@0 --owner=0 --group=0 $(notdir $(wildcard graders/examples/*))

$(BUILD)/sql.bundle: $(shell find sql)
	@mkdir -p $(@D)
	@cd sql && for file in $(sort $(patsubst sql/%,%,$(wildcard sql/*/*.sql))); do \
		printf '%s\0' $$file; cat $$file; printf '\0'; done >$(abspath $@)

# Static, so that they run in any image.
$(BUILD)/agent $(BUILD)/plain-agent $(BUILD)/tools: LINKAGE := -fPIE -static-pie
$(BUILD)/agent: $(call agent,* confined/*) graders/sandbox/speedups/interpreters/waiting.c
$(BUILD)/plain-agent: $(call agent,* plain/*)
$(BUILD)/plain-agent: DEFINES += -DSTORE='"/.gradespool-store"'
$(BUILD)/tools: $(call agent,base) $(TOOL_SOURCES)
$(BUILD)/resume.so: $(filter-out %/main.c %/step.c,$(call agent,* confined/*)) $(INTERPRETER_SOURCES)
$(BUILD)/resume.so: LINKAGE := -fPIC -shared -fvisibility=hidden
$(addprefix $(BUILD)/,agent plain-agent tools resume.so): $(shell find graders/sandbox -name '*.h')
	@mkdir -p $(@D)
	@echo "cc $@"
	@$(CC) $(DEFINES) $(WARNINGS) $(HARDENING) $(CFLAGS) $(LINKAGE) -s -o $@ $(filter %.c,$^)

$(BUILD)/libgradespool.a: $(call objects,$(SHARED_SOURCES))
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/gradespool.fcgi: $(call objects,$(call sources,cgi-bin)) $(BUILD)/libgradespool.a
$(BUILD)/graderd: $(call objects,$(wildcard graderd/*.c)) $(BUILD)/libgradespool.a
$(BUILD)/gradectl: $(call objects,$(wildcard graderd/ctl/*.c)) $(BUILD)/libgradespool.a
$(UNIT_TESTS): $(BUILD)/unit/%: $(BUILD)/obj/tests/unit/%.o $(call objects,cgi-bin/http/form.c cgi-bin/http/path.c) \
	$(BUILD)/libgradespool.a
$(UNIT_TESTS): LDLIBS += -lcmocka
$(FUZZERS:%=$(BUILD)/%): $(BUILD)/%: $(call objects,tests/fuzz/fuzz_%.c tests/fuzz/ends.c) $(BUILD)/libgradespool.a
$(BUILD)/requests: $(call objects,tests/fuzz/tokens.c $(filter-out %/main.c,$(call sources,cgi-bin)))
$(FUZZERS:%=$(BUILD)/%): LDLIBS += -fsanitize=fuzzer
$(BUILD)/gradespool.fcgi $(BUILD)/graderd $(BUILD)/gradectl $(UNIT_TESTS) $(FUZZERS:%=$(BUILD)/%):
	@mkdir -p $(@D)
	@echo "ld $@"
	@$(CC) $(HARDENING) $(LDFLAGS) $(SANITIZE) -o $@ $(filter %.o,$^) $(filter %.a,$^) $(LDLIBS)

-include $(patsubst %.c,$(BUILD)/obj/%.d,$(ALL_SOURCES))

ROOT = $(DESTDIR)$(PREFIX)
install_text = install -D -m 644 $(1) $(2)
# Settings that are there already stay.
install_setting = [ -e $(DESTDIR)/etc/gradespool/$(2) ] || install -D -m $(3) $(1) $(DESTDIR)/etc/gradespool/$(2)

install: programs
	install -D -t $(ROOT)/bin $(BUILD)/gradectl
	install -D -t $(ROOT)/sbin $(BUILD)/graderd
	install -D -t $(ROOT)/libexec/gradespool $(BUILD)/gradespool.fcgi
	$(foreach unit,graderd.service gradespool-api.service gradespool-api.socket,\
		sed 's|@PREFIX@|$(PREFIX)|' config/systemd/$(unit) | $(call install_text,/dev/stdin,$(DESTDIR)$(UNITS)/$(unit)) &&) :
	$(call install_text,config/systemd/gradespool.sysusers,$(ROOT)/lib/sysusers.d/gradespool.conf)
	$(call install_text,config/gradectl.bash,$(ROOT)/share/bash-completion/completions/gradectl)
	$(BUILD)/gradectl manual | $(call install_text,/dev/stdin,$(ROOT)/share/man/man1/gradectl.1)
	$(call install_text,-t $(ROOT)/share/man/man8,docs/man/*.8)
	$(call install_text,-t $(ROOT)/share/doc/gradespool,README.md CHANGELOG.md nginx.conf.example)
	$(call install_text,-t $(ROOT)/share/doc/gradespool/docs,docs/*.*)
	$(call install_text,-t $(ROOT)/share/doc/gradespool/config,config/*.yaml config/*.conf)
	$(call install_text,-t $(ROOT)/share/doc/gradespool/config/kubernetes,config/kubernetes/*)
	install -d $(ROOT)/share/gradespool/examples
	tar -xf $(BUILD)/examples.tar -C $(ROOT)/share/gradespool/examples --touch --no-same-owner
	$(call install_setting,config/api.yaml,api.yaml,600)
	$(call install_setting,config/graderd.yaml,graderd.yaml,600)
	$(call install_setting,nginx.conf.example,nginx.conf,644)
	$(call install_setting,config/apache.conf,apache.conf,644)

# In a copy, since dpkg-buildpackage writes beside the source.
deb: packages-DEB
	@rm -rf $(BUILD)/deb && mkdir -p $(BUILD)/deb/source
	@tar -c $(filter-out build $(BUILD),$(wildcard *)) | tar -x -C $(BUILD)/deb/source
	@cd $(BUILD)/deb/source && MAKEFLAGS='COMMIT=$(COMMIT) COMMIT_TIME=$(COMMIT_TIME)' dpkg-buildpackage -b -uc
	@cp $(BUILD)/deb/gradespool_$(VERSION)_*.deb $(BUILD)/gradespool.deb
	@rm -rf $(BUILD)/deb/source
	@echo "Made $(BUILD)/gradespool.deb"

image: deb
	@tests/install-packages.sh podman crun
	@cp $(BUILD)/gradespool.deb $(BUILD)/deb/
	$(SUDO) podman build --file config/kubernetes/Containerfile --tag gradespool:$(VERSION) $(BUILD)/deb

demo up: packages-STACK all
	@$(SUDO) $(PYTHON) -B tests/stack.py $@

down:
	@$(SUDO) $(PYTHON) -B tests/stack.py $@

SANITIZED := BUILD=$(BUILD)/sanitized CFLAGS='-O1 -g' HARDENING= \
	SANITIZE='-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer'
PYTEST = $(PYTHON) -B -m pytest -q -p no:cacheprovider tests/e2e
# More than the usual two cores, since many of them wait.
QUICK := -m 'not slow' --numprocesses=3

# The tests are of these releases, which Debian does not package yet.
toolchain:
	@dpkg --compare-versions "$$(cmake --version | sed -n 's/cmake version //p')" ge 4.4 || ! echo 'The tests need CMake 4.4.'
	@dpkg --compare-versions "$$(node --print process.versions.node)" ge 26 || ! echo 'The tests need Node.js 26.'

# The tests' LTI platform is built on it.
PROVIDER_VERSION := 9.17.0
PROVIDER := $(BUILD)/platform/oidc-provider-$(PROVIDER_VERSION)
$(PROVIDER):
	@npm install --prefix $(@D) --ignore-scripts --no-audit --no-fund --loglevel=error oidc-provider@$(PROVIDER_VERSION)
	@touch $@

test: packages-TEST toolchain all $(PROVIDER)
	@$(MAKE) $(JOBS) unit-tests
	@$(MAKE) $(JOBS) $(SANITIZED) unit-tests programs
	@$(SUDO) $(PYTEST) $(QUICK)

API_TESTS := $(QUICK) -k 'test_api or test_clients or test_jobe or test_staff or test_browser_pages'
# Those in which the programs read most of what users send.
SANITIZED_TESTS := $(addprefix tests/e2e/,api/test_api.py api/test_clients.py api/test_jobe.py api/test_people.py pages lti \
	api/test_similar.py formats \
	$(addprefix suite/test_,compare.py entries.py intake.py project.py sql.py notebooks.py similar_local.py))

# The slow tests; those of the API behind each other web server; and some of the quick ones with sanitizers.
test-slow: packages-SLOW toolchain all deb fuzzers $(PROVIDER)
	@$(MAKE) $(JOBS) unit-tests
	@$(MAKE) $(JOBS) $(SANITIZED) unit-tests programs
	@$(SUDO) $(PYTEST) -m 'slow and not alone' --numprocesses=3 --durations=20
	@$(SUDO) $(PYTEST) -m alone
	@for web in apache/grader cgi/grader nginx/grader; do \
		echo "Behind $$web:"; $(SUDO) env GRADESPOOL_WEB=$$web $(PYTEST) $(API_TESTS) || exit; done
	@$(SUDO) env GRADESPOOL_PROGRAMS=$(BUILD)/sanitized $(filter-out tests/e2e,$(PYTEST)) $(QUICK) $(SANITIZED_TESTS)

# Before a release: the slow tests at their full size, with those of tests/e2e/too_long.txt, and all quick ones with sanitizers.
test-full: packages-EXAMPLE toolchain all deb fuzzers $(PROVIDER)
	@$(MAKE) $(JOBS) unit-tests
	@$(MAKE) $(JOBS) $(SANITIZED) unit-tests programs
	@$(SUDO) env GRADESPOOL_FULL_SIZE=1 $(PYTEST) -m slow
	@$(SUDO) env GRADESPOOL_PROGRAMS=$(BUILD)/sanitized $(PYTEST) $(QUICK)

# The quick tests, and those of the frameworks, whose versions differ most there.
test-debian13:
	@tests/install-packages.sh mmdebstrap git debian-archive-keyring
	@$(SUDO) tests/debian13.sh '$(TEST_PACKAGES) catch2 junit4 junit5' sh -c \
		"make test; quick=\$$?; $(PYTEST) -m slow -k 'test_frameworks or test_decoys' && exit \$$quick"

test-examples: packages-EXAMPLE all
	@$(SUDO) env GRADESPOOL_FULL_SIZE=1 $(PYTEST) -k 'test_new_writes or test_a_toolchain'

promise-%: packages-SLOW all
	@$(SUDO) env GRADESPOOL_FULL_SIZE=1 $(PYTEST) -m promise_$*

FUZZ_SECONDS ?= 600
# Without the check of functions' types, since GLib's destructors are cast.
fuzzers: packages-FUZZ
	@$(MAKE) $(JOBS) BUILD=$(BUILD)/fuzz CC=clang-22 CFLAGS='-O1 -g' HARDENING= $(FUZZERS:%=$(BUILD)/fuzz/%) \
		SANITIZE='-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize=function -fno-sanitize-recover=all'
	@$(PYTHON) -B tests/fuzz/seeds.py $(BUILD)/fuzz/corpus

fuzz: fuzzers
	@$(SUDO) env GRADESPOOL_FUZZ_SECONDS=$(FUZZ_SECONDS) $(PYTEST) -k test_fuzz

bench: packages-BENCH all
	@$(SUDO) $(PYTHON) -B tests/bench/bench.py

$(BUILD)/nothing: $(call objects,tests/bench/nothing.c)
	@$(CC) -o $@ $< $(LDLIBS)

bench-%: packages-BENCH all $(PROVIDER)
	@$(MAKE) -s $(BUILD)/nothing
	@$(SUDO) $(PYTHON) -B tests/bench/$*.py

C_FILES = $(shell find config spool graders cgi-bin graderd tests -name '*.[ch]' -o -name '*.[ch]pp')
# Shims run in any image, and Gradescope's default has Ubuntu 22.04's Python 3.10 and Node 12.
# That has ES2020's import(), but neither ?. nor ??.
SHIMS = $(shell find graders -name '*.py' -not -path '*/examples/*')
SCRIPT_SHIMS = $(shell find graders -name '*.js' -not -path '*/examples/*')

lint: packages-LINT
	@$(MAKE) $(JOBS) $(EMBEDDED)
	@echo clang-format
	@clang-format-22 --dry-run --Werror $(C_FILES)
	@echo clang-tidy
	@echo $(sort $(ALL_SOURCES) $(AGENT_SOURCES)) | xargs -n 4 -P $$(nproc) sh -c \
		'clang-tidy-22 --quiet "$$@" -- $(subst ',,$(subst ",\",$(DEFINES))) $(INCLUDES) $(WARNINGS) -fno-caret-diagnostics' tidy
	$(PYTHON) -m flake8
	$(PYTHON) -m mypy --strict --python-version=3.10 --cache-dir=$(BUILD)/mypy $(SHIMS)
	acorn --silent --ecma2020 --allow-hash-bang $(SCRIPT_SHIMS)
	! grep -nE '\?\.|\?\?' $(SCRIPT_SHIMS)
	shellcheck .ci/run config/gradectl.bash debian/*.p* $$(find graders tests -name '*.sh')

format: packages-LINT
	@clang-format-22 -i $(C_FILES)

clean: down
	rm -rf $(BUILD)
