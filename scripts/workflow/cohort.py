"""The workflow's settings, and what follows from them and the sheet: the jobs' arguments and resources."""
import math
import os
import re
import shutil
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from recipes import RECIPES, choose_recipe
from samples import BadInput, read_samples
from steps import divide_options

MAX_SHARDS = 64  # each inflates the whole input, so more gain nothing
CHOICES = {"device": ("auto", "gpu", "cpu"), "format": ("bam", "cram"), "recipe": tuple(RECIPES)}


@dataclass
class Settings:
    """docs/cluster.md describes them. The memory suits a human genome on either device."""
    sheet: str = ""
    reference: str = ""
    recipe: str = ""
    format: str = "bam"
    options: str = ""
    sort_options: str = ""
    device: str = "auto"
    gpus: int = 1
    threads: int = 16
    aligner_gigabytes: float = 16
    sort_gigabytes: float = 8
    tmp_dir: str = ""
    minutes: int = 240
    shard_gigabytes: float = 100


def read_setting(name: str, value: object, kind: Any) -> object:
    if kind is str:
        if isinstance(value, (list, dict)):
            raise BadInput(f"the setting {name} takes one piece of text; quote it in a --configfile")
        if name in CHOICES and value not in CHOICES[name]:
            raise BadInput(f"the setting {name} takes {' or '.join(CHOICES[name])}, not '{value}'")
        return str(value)
    try:
        number = kind(str(value))
    except ValueError:
        number = 0
    if not 0 < number < math.inf:
        raise BadInput(f"the setting {name} takes a {'whole ' * (kind is int)}number above 0, not '{value}'")
    return number


def read_settings(config: dict[str, object]) -> Settings:
    kinds = {setting.name: setting.type for setting in fields(Settings)}
    settings = Settings()
    for name, value in config.items():
        if name not in kinds:
            raise BadInput(f"there is no setting '{name}'; the settings are {', '.join(kinds)}")
        if value is not None:
            setattr(settings, name, read_setting(name, value, kinds[name]))
    if not settings.sheet or not settings.reference:
        raise BadInput("name the inputs: --config sheet=samples.csv reference=ref.fa")
    return settings


def check_cluster_text(assignments: list[str], folders: list[str]) -> None:
    """Snakemake pastes these into job scripts with Python's quoting, which is not quite the shell's."""
    for text in assignments:
        if "\\" in repr(text) or ("'" in text and re.search("[$`]", text)):
            raise BadInput(f"Snakemake cannot pass --config {text} on to a job; put it in a --configfile")
    for text in folders:
        if re.search(r'[\\$`"]', repr(text)[1:-1]):
            raise BadInput(f"Snakemake cannot submit jobs from {text}; use a folder without $, `, \" or \\ in its path")


def stamp(path: Path) -> str:
    """Changes when the file does."""
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns}"


class Cohort:
    def __init__(self, config: dict[str, object]) -> None:
        self.settings = settings = read_settings(config)
        if not shutil.which("aligner"):
            raise BadInput("aligner is not on PATH; install it, or add its folder")
        self.samples = read_samples(Path(settings.sheet))
        self.reference = os.path.abspath(settings.reference)
        if not os.path.isfile(self.reference):
            raise BadInput(f"the reference {self.reference} is not a file; name the FASTA file or its index")
        given = divide_options(settings.options, settings.sort_options)
        self.recipe = choose_recipe(settings.recipe, given.aligning + given.final)
        self.steps = steps = divide_options(f"{self.recipe.options} {settings.options}", settings.sort_options)
        self.options, self.sort_options = steps.aligning, [*self.recipe.finish.split(), *steps.final]
        for option, path in steps.files:
            if not os.path.isfile(path):
                raise BadInput(f"{option} {path} is not a file; give its path from the working folder")
        self.file_options = [word for option in steps.files for word in option]
        self.file_stamps = [stamp(Path(path)) for _, path in steps.files]
        self.shard_counts = {name: self.count_shards(sample.paths) for name, sample in self.samples.items()}

        fasta = re.sub(r"\.alxb?$", "", self.reference)
        self.is_indexed = fasta != self.reference
        self.alt = fasta + (".alt" if os.path.exists(fasta + ".alt") else ".64.alt")  # as the aligner looks for it
        self.reference_stamps = [stamp(path) for path in map(Path, (self.reference, self.alt)) if path.exists()]
        self.index_options = ["--bisulfite"] * ("--bisulfite" in self.options)
        self.built_index = "index/reference.alx" + "b" * bool(self.index_options)
        self.index = self.reference if self.is_indexed else self.built_index
        self.index_inputs = [] if self.is_indexed else [self.built_index]

        self.cards = 0 if settings.device == "cpu" else settings.gpus
        self.device_options = ["--device", settings.device]
        if self.cards > 1:
            self.device_options = ["--gpus", ",".join(map(str, range(self.cards)))]
        sort_megabytes = math.ceil(settings.sort_gigabytes * 1024)
        self.sort_room = ["--sort-memory", f"{sort_megabytes}M"]
        if settings.tmp_dir:
            self.sort_room += ["--tmp-dir", settings.tmp_dir]
        self.aligning_megabytes = math.ceil(settings.aligner_gigabytes * 1024)
        self.sorting_megabytes = self.aligning_megabytes + sort_megabytes

    def count_shards(self, paths: list[Path]) -> int:
        """Merging sorts, so records that must stay in the reads' order are never sharded."""
        if not self.recipe.finish or not self.recipe.may_shard:
            return 1
        gigabytes = sum(path.stat().st_size for path in paths) / 2**30
        return min(max(math.ceil(gigabytes / self.settings.shard_gigabytes), 1), MAX_SHARDS)

    def name_pattern(self, sharded: bool) -> str:
        """Matches the names of the samples that are sharded, or of the others."""
        names = [re.escape(name) for name, count in self.shard_counts.items() if (count > 1) == sharded]
        return "|".join(names) or "(?!)"

    def stamps(self, name: str) -> list[str]:
        """Of the files that a sample's records depend on, and that Snakemake doesn't watch."""
        return [stamp(path) for path in self.samples[name].paths] + self.reference_stamps * self.is_indexed

    def has_pairs(self, name: str) -> bool:
        return "--interleaved" in self.options or any(len(lane.paths) == 2 or lane.is_bam
                                                      for lane in self.samples[name].lanes)

    def align_command(self, name: str) -> list[str]:
        if not self.has_pairs(name):
            return ["single", "-x", self.index, *self.options]
        when = self.steps.unaligned_when
        return ["pair", "-x", self.index, *self.recipe.pair_options.split(), *self.options,
                *(["--unaligned-when", when] if when else [])]

    def unaligned_endings(self, name: str) -> list[str]:
        """Of the files of unaligned reads that the workflow names."""
        if not self.steps.unaligned_when or any(word.partition("=")[0] == "--unaligned" for word in self.options):
            return []
        return [f".unaligned{mate}.fq.gz" for mate in (("_1", "_2") if self.has_pairs(name) else ("",))]

    def unaligned_options(self, name: str, stem: str) -> list[str]:
        return [word for ending in self.unaligned_endings(name)[:1]
                for word in ("--unaligned", stem + ending.replace("_1", "_%"))]

    def further_outputs(self, name: str) -> list[str]:
        """The options that name an unsharded sample's files, besides its records and statistics."""
        stem = f"samples/{name}/{name}"
        return self.unaligned_options(name, stem) + [
            word for option, ending in self.recipe.files for word in (option, stem + ending)]
