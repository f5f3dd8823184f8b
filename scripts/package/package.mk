# The man page, the completion, installing, and the two kinds of package.
.PHONY: install uninstall dist deb

VERSION := $(shell sed -n 's/.*ALIGNER_VERSION "\(.*\)".*/\1/p' include/support/version.h)
RELEASE_DATE := $(shell sed -n 's/.*ALIGNER_DATE "\(.*\)".*/\1/p' include/support/version.h)

# Two small programs print the option table in each form, and the text that no table holds follows.
GENERATORS = $(BUILD)/scripts/package/man_page $(BUILD)/scripts/package/completion
$(GENERATORS:=.o): PROJECT_CPPFLAGS += -Isrc
$(GENERATORS): %: %.o $(BUILD)/src/cli/table.o
	$(LINK) $^ -o $@
-include $(GENERATORS:=.d)

$(BUILD)/aligner.1: $(BUILD)/scripts/package/man_page scripts/package/man_page_end.1
$(BUILD)/aligner.bash: $(BUILD)/scripts/package/completion scripts/package/completion_end.sh
$(BUILD)/aligner.1 $(BUILD)/aligner.bash:
	{ $< && cat $(word 2,$^); } >$@

# Each entry is a file, a colon, and its place under PREFIX.
WORKFLOW = $(shell find scripts/workflow -name '.*' -prune -o -name __pycache__ -prune -o -type f -print)
INSTALLED = $(BUILD)/aligner:bin/aligner $(BUILD)/aligner.1:share/man/man1/aligner.1 \
            $(BUILD)/aligner.bash:share/bash-completion/completions/aligner \
            $(foreach file,README.md LICENSE $(wildcard docs/*),$(file):share/doc/aligner/$(file)) \
            $(foreach file,$(WORKFLOW),$(file):share/aligner/$(file:scripts/%=%))

install: all
	@for entry in $(INSTALLED); do \
	    file=$${entry%:*}; [ -x $$file ] && mode=755 || mode=644; \
	    install -D -m $$mode $$file "$(DESTDIR)$(PREFIX)/$${entry##*:}" || exit; \
	done
	@echo "Installed aligner $(VERSION) under $(DESTDIR)$(PREFIX)"

# Files that others put in our folders stay.
uninstall:
	@for entry in $(INSTALLED); do $(RM) "$(DESTDIR)$(PREFIX)/$${entry##*:}" || exit; done
	@for folder in "$(DESTDIR)$(PREFIX)/share/aligner" "$(DESTDIR)$(PREFIX)/share/doc/aligner"; do \
	    [ ! -d "$$folder" ] || find "$$folder" -type d -empty -delete || exit; \
	done

dist:
	@mkdir -p $(BUILD)
	git archive --prefix=aligner-$(VERSION)/ -o $(BUILD)/aligner-$(VERSION).tar.gz HEAD

deb: all
	$(RM) -r $(BUILD)/deb
	@$(MAKE) --no-print-directory install PREFIX=/usr DESTDIR=$(BUILD)/deb/debian/aligner
	bash scripts/package/deb.sh $(BUILD)/deb $(VERSION) $(RELEASE_DATE) $(BUILD)
