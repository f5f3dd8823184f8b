"""What each recipe of docs/recipes.md does for every study. Files and a kit's details stay among the user's options."""
from dataclasses import dataclass

from samples import BadInput


@dataclass(frozen=True)
class Recipe:
    options: str = ""
    pair_options: str = ""  # which `single` doesn't take
    finish: str = "--markdup"  # or --sort; or nothing, and the records stay in the reads' order
    keeps_records: bool = True
    needs: str = ""  # an option that the user must give
    may_shard: bool = True
    files: tuple[tuple[str, str], ...] = ()  # further outputs: the option, and what follows the sample's name


RECIPES = {
    "genome": Recipe(),
    "exome": Recipe(),
    "umi-panel": Recipe(needs="--umi"),
    "amplicon": Recipe(finish="--sort"),
    "ancient": Recipe("--preset ancient"),
    "small-rna": Recipe("--preset small-rna", finish="--sort"),
    "chip": Recipe(),
    "atac": Recipe(pair_options="--insert 20,2000"),
    "depletion": Recipe("--preset depletion --unaligned-when both --unaligned-trim", finish="", keeps_records=False),
    # Each shard would repeat the first pass, and a merge writes no alignments to the transcripts.
    "rna": Recipe("--preset rna", finish="--sort", needs="--genes", may_shard=False, files=(
        ("--gene-counts", ".ReadsPerGene.out.tab"), ("--junctions", ".SJ.out.tab"),
        ("--transcriptome", ".transcripts.bam"))),
    "bisulfite": Recipe("--bisulfite"),
    "rrbs": Recipe("--bisulfite --preset rrbs", finish="--sort"),
    "hic": Recipe("--preset hic", finish=""),
}


def choose_recipe(name: str, options: list[str]) -> Recipe:
    """With no name, a preset among the user's options still decides whether the records are sorted and marked."""
    words = [part for word in options for part in word.split("=", 1)]
    if not name:
        presets = [value for option, value in zip(words, words[1:]) if option == "--preset"]
        usual = RECIPES.get(presets[-1].lower(), Recipe()) if presets else Recipe()
        return Recipe(finish=usual.finish, may_shard=usual.may_shard) if usual.keeps_records else Recipe()
    recipe = RECIPES[name]
    if recipe.needs and recipe.needs not in words:
        raise BadInput(f"the recipe {name} needs {recipe.needs} in the setting options")
    return recipe
