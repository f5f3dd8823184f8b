/* FASTA files as people save them, and what the index keeps of them. */
#include <ctype.h>
#include <htslib/hts.h>

#include "index_fixture.h"

/* The index of ref.fa must hold exactly these contigs, given as "name=LETTERS " for each. */
static void assert_contigs(const char *expected) {
    Index *index = build_and_load();
    const Reference *reference = index_reference(index);
    char found[256] = "";
    for (uint32_t i = 0; i < reference->contig_count; i++) {
        char letters[64] = "";
        assert_true(reference->contigs[i].length < 64);
        index_letters(index, reference->contigs[i].start, (size_t)reference->contigs[i].length, letters);
        snprintf(found + strlen(found), sizeof found - strlen(found), "%s=%s ", index_contig_name(index, i), letters);
    }
    assert_string_equal(found, expected);
    index_free(index);
}

static void saved_forms_give_the_clean_contigs(void **state) {
    (void)state;
    static const char *const forms[] = {
        ">a\nACGTTNNRAC\n>b\nGGT\n",
        ">a\r\nACGTT\r\nNNRAC\r\n>b\r\nGGT\r\n",
        ">a\rACGTT\rNNRAC\r>b\rGGT",
        ">a one > two\nacgTTnnrac\n>b\tthree\nggt",
        "\n\n>a\n\nA\nCGTTNNRA\n\nC\n\n>b\nGGT\n\n\n",
        "\xef\xbb\xbf>a\nACGTTNNRAC\n\xef\xbb\xbf>b\nGGT\n",
        ">a \n ACGTT NNRAC\t \n  >b\nGGT \n",
        ";old comment\n>a\n;another\nACGTTNNRAC\n>b\nGGT\n",
        ">a\nACGUuNNRAC\n>b\nGGU\n",
        ">none\n>a\nACGTTNNRAC\n>empty\n\n>b\nGGT\n>last",
    };
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        write_text("ref.fa", forms[i]);
        assert_contigs("a=ACGTTNNRAC b=GGT ");
    }
}

static void odd_contigs_keep_their_order(void **state) {
    (void)state;
    write_text("ref.fa", ">gi|1|x\nNNNN\n>HLA-A*01:01\nA\n>1\nRYSWKMBDHVX\n");
    assert_contigs("gi|1|x=NNNN HLA-A*01:01=A 1=RYSWKMBDHVX ");
}

static void assert_refused(const char *words) {
    Error error;
    IndexBuildOptions options = cpu_build(NULL, 2);
    if (index_build(&options, &error))
        fail_msg("no refusal with \"%s\"", words);
    assert_mentions(&error, "ref.fa");
    assert_mentions(&error, words);
    assert_int_not_equal(access("ref.fa.alx", F_OK), 0);
}

static void bad_files_are_refused_with_the_cause(void **state) {
    (void)state;
    static const char *const files[][2] = {
        {"", "holds no sequence"},
        {">a\n>b\n", "holds no sequence"},
        {">a\nAC\n>b\nAC\n>a x\nGT\n", "'a' is repeated"},
        {">a\nAC\n>\nGT\n", "line 3: a contig has no name"},
        {"> a\nAC\n", "no space"},
        {">a,b\nAC\n", "--allow-any-names"},
        {">*a\nAC\n", "SAM forbids"},
        {">chr\xc2\xa0one\nAC\n", "SAM forbids"},
        {">a\x01\nAC\n", "control character"},
        {"ACGT\n", "not FASTA"},
        {"@read\nACGT\n+\nIIII\n", "FASTQ"},
        {"\xff\xfe>", "UTF-16"},
        {">a\r\nAC\r\nGT>b\r\nAC\r\n", "line 3, contig 'a': a '>' follows bases"},
        {">a\nAC-GT\n", "'-' is not a base"},
        {">a\n1 acgt\n", "'1' is not a base"},
        {">a\nAC\x1a", "0x1a"},
        {">a\nAC\n>p\nMKVLE\n", "contig 'p', base 4: 'L' is not a nucleotide"},
    };
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        write_text("ref.fa", files[i][0]);
        assert_refused(files[i][1]);
    }
    char long_name[2000] = ">";
    memset(long_name + 1, 'n', sizeof long_name - 1);
    write_file("ref.fa", long_name, sizeof long_name);
    assert_refused("limit of 1,000");
}

static void no_byte_but_a_letter_becomes_a_base(void **state) {
    (void)state;
    for (int byte = 0; byte < 256; byte++) {
        char text[] = ">a\nACGTACGTAC?GT\n";
        *strchr(text, '?') = (char)byte;
        write_file("ref.fa", text, sizeof text - 1);
        if (byte == 0 || !strchr("ACGTUNRYSWKMBDHVX \t\r\n", toupper(byte)))
            assert_refused("contig 'a'");
    }
}

static void forbidden_names_can_be_allowed(void **state) {
    (void)state;
    Error error;
    IndexBuildOptions options = cpu_build(NULL, 1);
    options.allow_any_names = true;
    write_text("ref.fa", ">a(1),b\nACGT\n");
    assert_ok(index_build(&options, &error), error);
    Index *index = load_index("ref.fa.alx");
    assert_string_equal(index_contig_name(index, 0), "a(1),b");
    index_free(index);
    write_text("ref.fa", ">*\nACGT\n");
    assert_false(index_build(&options, &error));
}

static void digests_are_of_the_upper_case_letters(void **state) {
    (void)state;
    write_text("ref.fa", ">a\nac\nGT\n>b\nacgu\n");
    Index *index = build_and_load();
    for (uint32_t contig = 0; contig < 2; contig++) {
        char digest[33];
        hts_md5_hex(digest, index_contig_md5(index, contig));
        assert_string_equal(digest, "f1f8f4bf413b16ad135722aa4591043e"); /* printf ACGT | md5sum */
    }
    index_free(index);
}

/* Long enough to span several of the reader's blocks. */
static void every_letter_comes_back(void **state) {
    (void)state;
    enum { LENGTH = 700000 };
    static char letters[LENGTH], text[3 * LENGTH] = ">c\n";
    uint64_t seed = 1;
    size_t size = strlen(text);
    for (size_t at = 0; at < LENGTH;) {
        bool rare = random_below(&seed, 150) == 0;
        char letter = (char)(rare ? "NNNRYSWKMBDHVX"[random_below(&seed, 14)] : "ACGT"[random_below(&seed, 4)]);
        for (size_t run = rare && random_below(&seed, 4) == 0 ? random_below(&seed, 99) + 1 : 1;
             run-- && at < LENGTH;) {
            letters[at++] = letter;
            text[size++] = (char)(random_below(&seed, 2) ? letter : tolower(letter));
            if (random_below(&seed, 50) == 0)
                size = (size_t)(stpcpy(text + size, "\r\n") - text);
        }
    }
    write_file("ref.fa", text, size);
    Index *index = build_and_load();
    for (size_t at = 0, count = 0; at < LENGTH; at += count) {
        char found[301];
        count = random_below(&seed, sizeof found);
        count = count < LENGTH - at ? count : LENGTH - at;
        found[count] = '!';
        index_letters(index, REFERENCE_MARGIN + (int64_t)at, count, found);
        if (memcmp(found, letters + at, count) != 0 || found[count] != '!')
            fail_msg("%zu letters at %zu", count, at);
    }
    const Reference *reference = index_reference(index);
    for (int64_t position = 0; position < reference->length + 64; position++) {
        int64_t at = position - REFERENCE_MARGIN;
        char letter[] = {(char)(at >= 0 && at < LENGTH ? letters[at] : 'N'), '\0'};
        if (base_at(reference->words, position) != (int)strcspn("ACGT", letter))
            fail_msg("position %" PRId64, position);
    }
    assert_true(reference->length % 64 == 0 && reference->length >= LENGTH + 2 * REFERENCE_MARGIN);
    assert_int_equal(reference->words[0].low & reference->words[0].high & low_bits(OPENING_T_RUN),
                     low_bits(OPENING_T_RUN));
    index_free(index);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_in_folder(saved_forms_give_the_clean_contigs),
        cmocka_unit_test_in_folder(odd_contigs_keep_their_order),
        cmocka_unit_test_in_folder(bad_files_are_refused_with_the_cause),
        cmocka_unit_test_in_folder(no_byte_but_a_letter_becomes_a_base),
        cmocka_unit_test_in_folder(forbidden_names_can_be_allowed),
        cmocka_unit_test_in_folder(digests_are_of_the_upper_case_letters),
        cmocka_unit_test_in_folder(every_letter_comes_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
