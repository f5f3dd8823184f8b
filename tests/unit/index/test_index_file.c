/* Finding and loading an index file, and refusing a damaged or stale one. */
#include <libdeflate.h>
#include <sys/stat.h>

#include "index/file.h"
#include "index_fixture.h"

static const char SMALL_FASTA[] = ">a\nACGTRRACGGT\n>b\nGGATTACA\n>c\nTTG\n";

/* The caller frees the result. */
static Buffer small_index(void) {
    write_text("ref.fa", SMALL_FASTA);
    index_free(build_and_load());
    return read_file("ref.fa.alx");
}

static void assert_load_fails(const char *path, const char *words) {
    Error error;
    Index *index = index_open(path, 1, &error);
    if (index && index_load_fm(index, 1, &error))
        fail_msg("no refusal with \"%s\"", words);
    index_free(index);
    assert_mentions(&error, words);
}

/* When this fails, users' files no longer mean what they did: raise INDEX_VERSION. */
static void version_one_keeps_its_bytes(void **state) {
    (void)state;
    Buffer bytes = small_index();
    assert_int_equal(INDEX_VERSION, 1);
    assert_int_equal(bytes.size, 10722);
    assert_int_equal(libdeflate_adler32(1, bytes.data, bytes.size), 0xfb713c9f);
    buffer_free(&bytes);
}

static void any_changed_byte_is_noticed(void **state) {
    (void)state;
    Buffer bytes = small_index();
    FILE *file = open_file("ref.fa.alx", "r+b");
    for (size_t at = 0; at < bytes.size; at += at < 256 || at + 64 > bytes.size ? 1 : 13) {
        char changed = (char)(bytes.data[at] ^ 1 << at % 8);
        assert_int_equal(pwrite(fileno(file), &changed, 1, (off_t)at), 1);
        assert_load_fails("ref.fa.alx", "build it with: aligner index ref.fa");
        assert_int_equal(pwrite(fileno(file), bytes.data + at, 1, (off_t)at), 1);
    }
    fclose(file);
    index_free(load_index("ref.fa.alx"));
    buffer_free(&bytes);
}

static void wrong_sizes_are_refused(void **state) {
    (void)state;
    Buffer bytes = small_index();
    const size_t sizes[] = {0, 5, sizeof(IndexHeader) - 1, sizeof(IndexHeader), bytes.size / 2, bytes.size - 1};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        write_file("cut", bytes.data, sizes[i]);
        assert_load_fails("cut", "is truncated; build it with: aligner index REFERENCE.fa -o cut");
    }
    bytes.data[bytes.size] = 0;
    write_file("it's long.alx", bytes.data, bytes.size + 1);
    assert_load_fails("it's long.alx", "is corrupt; build it with: aligner index 'it'\\''s long'");
    assert_load_fails("absent.fa.alx", "does not exist; build it with: aligner index absent.fa");
    assert_load_fails("ref.fa", "not an index");
    buffer_free(&bytes);
}

static void newer_formats_are_refused(void **state) {
    (void)state;
    const size_t fields[] = {offsetof(IndexHeader, version), offsetof(IndexHeader, flags)};
    for (size_t i = 0; i < 2; i++) {
        Buffer bytes = small_index();
        bytes.data[fields[i]] += 4; /* past the flags that are known */
        write_file("ref.fa.alx", bytes.data, bytes.size);
        assert_load_fails("ref.fa.alx", "newer format");
        buffer_free(&bytes);
    }
}

static void only_an_edited_fasta_is_refused(void **state) {
    (void)state;
    Buffer bytes = small_index();
    write_text("ref.fa", ">a\nACGTRRACGGT\n>b\nGGATTACA\n>c\nTTC\n");
    assert_load_fails("ref.fa.alx", "its FASTA file has changed");
    write_text("ref.fa", ">a\nACGT\n");
    assert_load_fails("ref.fa.alx", "its FASTA file has changed");
    write_text("ref.fa", SMALL_FASTA);
    index_free(load_index("ref.fa.alx"));
    assert_int_equal(remove("ref.fa"), 0);
    index_free(load_index("ref.fa.alx"));
    buffer_free(&bytes);
}

static void an_open_index_outlives_a_rebuild(void **state) {
    (void)state;
    Buffer bytes = small_index();
    Error error;
    Index *old = index_open("ref.fa.alx", 1, &error);
    assert_ok(old, error);
    assert_null(index_fm(old)->blocks);
    write_repetitive_genome(1, 3000, 100);
    index_free(build_and_load());
    assert_ok(index_load_fm(old, 1, &error), error);
    assert_int_equal(locate_row(index_fm(old), 0), 2 * index_reference(old)->length);
    index_free(old);
    buffer_free(&bytes);
}

static void assert_finds(const char *name, const char *ending) {
    Error error;
    char *path = index_find(name, false, &error);
    assert_ok(path, error);
    assert_true(strlen(path) >= strlen(ending));
    assert_string_equal(path + strlen(path) - strlen(ending), ending);
    index_free(load_index(path));
    free(path);
}

static void assert_finds_none(const char *name, const char *words) {
    Error error;
    char *path = index_find(name, false, &error);
    assert_null(path);
    assert_mentions(&error, words);
}

static void the_index_is_found_by_name_variable_or_folder(void **state) {
    (void)state;
    unsetenv("ALIGNER_INDEX");
    assert_finds_none(NULL, "-x");
    assert_finds_none("rfe.fa", "is it mistyped?");
    write_text("other.alxb", "");
    assert_finds_none(NULL, "(the one there needs --bisulfite)");
    write_text("ref.fa.bwt", "");
    assert_finds_none("ref.fa", "bwa's index can't be used); build it with: aligner index ref.fa");
    Buffer bytes = small_index();
    assert_finds(NULL, "ref.fa.alx");
    assert_finds("ref.fa", "ref.fa.alx");
    assert_finds("ref.fa.alx", "ref.fa.alx");
    write_file("moved", bytes.data, bytes.size);
    assert_finds("moved", "moved");
    assert_int_equal(mkdir("links", 0777), 0);
    assert_int_equal(symlink("../ref.fa", "links/genome.fa"), 0);
    assert_finds("links/genome.fa", "/ref.fa.alx");
    assert_finds_none("links", "is a folder");
    write_file("other.alx", bytes.data, bytes.size);
    assert_finds_none(NULL, "(other.alx, ref.fa.alx); choose one with -x");
    setenv("ALIGNER_INDEX", "other.alx", 1);
    assert_finds(NULL, "other.alx");
    assert_finds("ref.fa", "ref.fa.alx");
    unsetenv("ALIGNER_INDEX");
    buffer_free(&bytes);
}

static void the_alt_file_marks_contigs(void **state) {
    (void)state;
    write_text("ref.fa", SMALL_FASTA);
    write_text("ref.fa.alt", "@SQ\tSN:a\tLN:11\nc\r\n\nabsent\nb\t0\ta\t1\t60\t8M\t*\t0\t0\t*\t*");
    Index *index = build_and_load();
    const Contig *contigs = index_reference(index)->contigs;
    assert_true(!contigs[0].is_alt && contigs[1].is_alt && contigs[2].is_alt);
    index_free(index);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_in_folder(version_one_keeps_its_bytes),
        cmocka_unit_test_in_folder(any_changed_byte_is_noticed),
        cmocka_unit_test_in_folder(wrong_sizes_are_refused),
        cmocka_unit_test_in_folder(newer_formats_are_refused),
        cmocka_unit_test_in_folder(only_an_edited_fasta_is_refused),
        cmocka_unit_test_in_folder(an_open_index_outlives_a_rebuild),
        cmocka_unit_test_in_folder(the_index_is_found_by_name_variable_or_folder),
        cmocka_unit_test_in_folder(the_alt_file_marks_contigs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
