BUILD ?= build
CFLAGS ?= -O2 -g
WARNINGS = -Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes \
           -Wformat=2 -Wundef -Wvla -Wwrite-strings -Wno-missing-field-initializers
ALL_CFLAGS = -std=c11 -D_XOPEN_SOURCE=700 -D_DEFAULT_SOURCE -D_FILE_OFFSET_BITS=64 -Isrc -Iinclude \
             -isystem $(BUILD)/gen -fPIC -fvisibility=hidden $(WARNINGS) $(CFLAGS)

# Each EMBED_NAME is compiled in as embedded_NAME (src/base/embedded.h).
EMBED_rules = $(wildcard src/rewrite/rules/*.rules)
EMBED_pitfalls = $(wildcard src/doctor/pitfalls/*)
EMBED_themes = $(wildcard themes/*)
EMBED_lessons = $(wildcard src/tui/lessons/*.lesson)
EMBED_defaults = $(wildcard src/tui/defaults/*)

PROTO = $(patsubst proto/%.proto,$(BUILD)/gen/%.pb-c.c,$(wildcard proto/*.proto))
APP_SOURCES = $(shell find src/tui src/cli -name '*.c' 2>/dev/null | sort)
LIB_SOURCES = $(filter-out $(APP_SOURCES),$(shell find src -name '*.c' | sort))
LIB_OBJECTS = $(LIB_SOURCES:%.c=$(BUILD)/%.o) $(PROTO:.c=.o) \
              $(patsubst %,$(BUILD)/gen/embedded_%.o,rules pitfalls)
APP_OBJECTS = $(APP_SOURCES:%.c=$(BUILD)/%.o) \
              $(patsubst %,$(BUILD)/gen/embedded_%.o,themes lessons defaults)
LIB_LIBS = -lprotobuf-c -lm -ldl
APP_LIBS = -lreadline -lncursesw

all: $(BUILD)/engine.a $(if $(wildcard src/cli/main.c),$(BUILD)/onnxed)

$(BUILD)/engine.a: $(LIB_OBJECTS)
	rm -f $@ && $(AR) rcsT $@ $^

$(BUILD)/onnxed: $(APP_OBJECTS) $(BUILD)/engine.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(APP_LIBS) $(LIB_LIBS)

$(BUILD)/tests/unit/%: $(BUILD)/tests/unit/%.o $(BUILD)/engine.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lcmocka $(LIB_LIBS)

$(BUILD)/%.o: %.c | $(PROTO)
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/gen/%.o: $(BUILD)/gen/%.c
	$(CC) $(ALL_CFLAGS) -w -c -o $@ $<

$(BUILD)/gen/%.pb-c.c: proto/%.proto
	@mkdir -p $(@D)
	protoc-c -Iproto --c_out=$(@D) $<

.SECONDEXPANSION:
$(BUILD)/gen/embedded_%.c: src/base/embed.sh $$(EMBED_$$*)
	@mkdir -p $(@D)
	sh $< $* $(sort $(EMBED_$*)) > $@

.SECONDARY:
.DELETE_ON_ERROR:
-include $(shell find $(BUILD)/src $(BUILD)/tests -name '*.d' 2>/dev/null)
