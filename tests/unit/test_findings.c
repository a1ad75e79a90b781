/* Replays the inputs that fuzzing once found a fault with. A name starts with its target's. */
#include "../fuzz/targets.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <fcntl.h>
#include <glob.h>
#include <unistd.h>

#define FOLDER "tests/fuzz/findings/"

static void replay(const char *path)
{
    static char bytes[1 << 16];
    int file = open(path, O_RDONLY);
    ssize_t size = read(file, bytes, sizeof bytes);
    close(file);
    assert_in_range(size, 0, sizeof bytes - 1);

    Str name;
    Str rest;
    assert_true(str_split(str_from(path + sizeof FOLDER - 1), '-', &name, &rest));
    FuzzTarget target = fuzz_target_named(name);
    assert_non_null(target);
    print_message("%s\n", path);
    Job job = {0};
    Arena arena = {0};
    /* A block of its exact size lets the sanitizer see a read past the end. */
    target(&job, (Str){arena_copy(&arena, bytes, (size_t)size, 1), (size_t)size});
    job_clear(&job);
    arena_free(&arena);
}

static void findings_break_no_invariant(void **state)
{
    (void)state;
    glob_t found;
    assert_int_equal(glob(FOLDER "*", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        replay(found.gl_pathv[i]);
    globfree(&found);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(findings_break_no_invariant)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
