"""How a sample sheet is read, as `aligner info --sample-sheet` shows it."""
import pytest

from harness import run


@pytest.fixture
def info(tmp_path):
    """Lists a sheet of this text, beside the files a.fq to d.fq."""
    def read(text, *options, status=0):
        (tmp_path / "s.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return run("info", "--sample-sheet", "s.csv", *options, cwd=tmp_path, status=status)

    for name in ("a.fq", "b.fq", "c.fq", "d.fq", "u.bam", "#e.fq"):
        (tmp_path / name).touch()
    (tmp_path / "link.fq").symlink_to("a.fq")
    return read


def lanes(result):
    """Without their line numbers, and with spaces for tabs."""
    return [line.partition("\t")[2].replace("\t", " ") for line in result.stdout.splitlines()]


def test_an_nf_core_sheet(info):
    text = "sample,fastq_1,fastq_2,strandedness\nx,a.fq,b.fq,auto\ny,c.fq,,auto\n\nx,d.fq,,auto\n"
    result = info(text)
    assert result.stderr == "" and result.stdout.splitlines() == [
        "2\tx\ta.fq\tb.fq\t@RG\tID:x.1\tSM:x\tLB:x", "3\ty\tc.fq\t\t@RG\tID:y.1\tSM:y\tLB:y",
        "5\tx\td.fq\t\t@RG\tID:x.2\tSM:x\tLB:x"]
    assert lanes(info(text, "--sample", "x")) == lanes(result)[::2]


def test_a_sarek_sheet(info):
    result = info("patient,sex,status,sample,lane,fastq_1,fastq_2,bam\n"
                  "p,XX,0,n,L1,a.fq,b.fq,\np,XX,0,n,L1,c.fq,d.fq,\np,XX,1,t,L 2,,,u.bam\n")
    assert result.stderr == "" and lanes(result) == [
        "n a.fq b.fq @RG ID:n.L1 SM:n LB:n", "n c.fq d.fq @RG ID:n.L1.2 SM:n LB:n", "t u.bam  @RG ID:t.L_2 SM:t LB:t"]


def test_cells_replace_the_defaults(info):
    assert lanes(info("sample,read1,ID,SM,Library,pl\n-ü,a.fq,,,,P\n-ü,b.fq,i,s,l\n")) == [
        "-ü a.fq  @RG ID:__.1 SM:-ü PL:P LB:-ü", "-ü b.fq  @RG ID:i SM:s LB:l"]


@pytest.mark.parametrize("text", [
    "\ufeffsample,read1,read2,LB\r\nx y,a.fq,b.fq,l\r\n",
    "# a comment\n\nlb\tREAD2\tRead1\tSample\t\n\t\t\t\nl\tb.fq\ta.fq\tx y",
    'sample;read1;read2;LB;PL;;\r"x y "; a.fq\xa0;"b.fq";l;;;\r;;;;\r',
    'Sample_ID,R1,R2,LB,"a;b;c;d;e;f"\nx y,a.fq,b.fq,l,"a\tb"',
    '"sep=;"\nsample;fastq 1;fastq 2;LB;a,b,c,d,e,f\nx y;a.fq;b.fq;l;1,5',
    "SEP=,,,\nsample,fq1,fq2,LB\nx y,a.fq,b.fq,l",
    "sep=\t\nsample\tread1\tread2\tLB\nx y\ta.fq\tb.fq\tl",
    ",sample,read1,read2,LB\n0,x y,a.fq,b.fq,l",
    "note," * 100 + "sample,read1,read2,LB\n" + "1," * 100 + "x y,a.fq,b.fq,l",
], ids=range(9))
def test_sheets_as_people_save_them(info, text):
    assert lanes(info(text)) == ["x y a.fq b.fq @RG ID:x_y.1 SM:x y LB:l"]


def test_what_is_passed_over_is_named(info):
    result = info('ID,read1,fastq_3,notes\n1,a.fq,c.fq,"low yield,\nrerun"\n2,b.fq\n')
    assert [line[0] for line in result.stdout.splitlines()] == ["2", "4"]
    assert "passing over the columns 'fastq_3', 'notes'" in result.stderr
    assert "lines 2 to 3 are one row" in result.stderr


@pytest.mark.parametrize("text, is_lane", [
    ("ID,read1\n1,a.fq\n# the second lane, rerun", False),
    ('ID,read1\n1,a.fq\n#"5 inches\n#ID,read1', False),
    ("read1,ID\na.fq,1\n# this replaces b.fq", False),
    ("ID,read1\n1,a.fq\n# 2,b.fq", True),
    ("ID,read1\n1,a.fq\n#2,gone.fq.gz", True),
    ("read1,ID\na.fq,1\n#b.fq,2", True),
])
def test_a_comment_is_quiet_and_a_lane_switched_off_is_not(info, text, is_lane):
    result = info(text)
    assert lanes(result) == [" a.fq  @RG ID:1"]
    assert ("line 3: this lane is left out" in result.stderr) if is_lane else result.stderr == ""


def test_a_quoted_first_cell_may_start_with_a_hash(info):
    assert lanes(info('ID,read1\n"#2",a.fq')) == [" a.fq  @RG ID:#2"]


@pytest.mark.parametrize("text, message", [
    ("sample,read1\n", "lists no lane"),
    (b"PK\x03\x04\x14\0\0", "s.csv"),
    ("sample,read1,Read_1", "line 1: there are two columns"),
    ("sample,read1,PL,pl", "line 1: there are two columns"),
    ("sample,read1\n,a.fq", "line 2: sample is empty"),
    ("sample,read1,notes\nx,,to come", "line 2: read1 is empty"),
    ("sample,read1,read2,bam\nx,,b.fq,u.bam", "line 2: read1 is empty"),
    ("sample,read1\nx\ta.fq", "line 2: a cell holds a tab"),
    ('sample,read1\n"x,a.fq\ny",b.fq', "line 2: a quote is never closed"),
    ("ID,read1\n1,a.fq\n#2,b.fq", "line 3: this row starts with #"),
    ("read1,ID\na.fq,1\n#e.fq,2", "line 3: this row starts with #"),
    ("sample,read1\nx,e.fq", "line 2: e.fq: No such file"),
    ("sample,read1\nx,s3://bucket/a.fq", "download it"),
    ("sample,read1\nx,a.fq\ny,link.fq", "line 3: line 2 has link.fq too"),
    ("sample,read1,read2\nx,a.fq,a.fq", "list each file once"),
    ("sample,read1,ID\nx,a.fq,1\nx,b.fq,1", "line 3: line 2 has the ID"),
    ("sample,read1,ID\nx,a.fq,Müller", "line 2: the ID must be ASCII"),
    ("patient,sample,read1\np,normal,a.fq\nq,normal,b.fq", "line 3: the patients 'p' and 'q' both have"),
    ("sample,read1\n" + "x,a.fq\n" * 65, "line 66: there are more than 64 lanes"),
], ids=lambda value: ascii(value)[-24:])
def test_a_bad_sheet_is_refused(info, text, message):
    result = info(text, status=1)
    assert message in result.stderr and result.stdout == ""


def test_options_that_do_not_fit(info):
    assert "names no samples" in info("ID,read1\n1,a.fq", "--sample", "x", status=1).stderr
    assert "either a sample sheet or an index" in info("ID,read1\n1,a.fq", "-x", "ref.fa", status=2).stderr


@pytest.mark.parametrize("text, expected", [
    ("RGID,RGSM,RGLB,Lane,Read1File,Read2File,RGPL,RGPU\nAC.GT.1,x,l,1,a.fq,b.fq,ILLUMINA,u\nAC.GT.2,y,l,2,c.fq,",
     ["x a.fq b.fq @RG ID:AC.GT.1 SM:x LB:l PL:ILLUMINA PU:u", "y c.fq  @RG ID:AC.GT.2 SM:y LB:l"]),
    ("Sample_Name,Library_ID,Lane,Colour_Chemistry,SeqType,Organism,Strandedness,UDG_Treatment,R1,R2,BAM\n"
     "x,l,1,4,SE,ox,double,none,a.fq,NA,NA\nx,m,1,4,SE,ox,double,none,NA,NA,u.bam",
     ["x a.fq  @RG ID:x.1 SM:x LB:l", "x u.bam  @RG ID:x.1.2 SM:x LB:m"]),
    ("sample_id,library_id,lane,colour_chemistry,pairment,strandedness,damage_treatment,r1,r2,bam,bam_reference_id\n"
     "x,l,1,4,paired,double,full,a.fq,b.fq,NA,NA", ["x a.fq b.fq @RG ID:x.1 SM:x LB:l"]),
    ("sample,fastq_1,fastq_2,replicate,antibody,control,control_replicate\nx,a.fq,,1,K4,in,1\nx,b.fq,,2,K4,in,2",
     ["x_REP1 a.fq  @RG ID:x_REP1.1 SM:x_REP1 LB:x_REP1", "x_REP2 b.fq  @RG ID:x_REP2.1 SM:x_REP2 LB:x_REP2"]),
    ("group,replicate,fastq_1,fastq_2\nx,1,a.fq,b.fq", ["x_REP1 a.fq b.fq @RG ID:x_REP1.1 SM:x_REP1 LB:x_REP1"]),
    ("sample,run,group,short_reads_1,short_reads_2,short_reads_platform\nx,1,0,a.fq,b.fq,DNBSEQ",
     ["x a.fq b.fq @RG ID:x.1 SM:x PL:DNBSEQ LB:x"]),
    ("sample,fastq_1,fastq_2,strandedness,seq_platform,seq_center\nx,a.fq,,auto,ILLUMINA,core",
     ["x a.fq  @RG ID:x.1 SM:x PL:ILLUMINA CN:core LB:x"]),
    ("patient,sex,status,sample,cram,crai\np,XX,0,x,u.bam,u.crai", ["x u.bam  @RG ID:x.1 SM:x LB:x"]),
], ids=["illumina", "eager 2", "eager 3", "chipseq", "atacseq 1", "mag", "rnaseq", "sarek"])
def test_other_programs_sheets(info, text, expected):
    result = info(text)
    assert result.stderr == "" and lanes(result) == expected
