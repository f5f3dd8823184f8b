# A recipe in Bioconda's form. It builds this checkout; for Bioconda, give the version, and the tarball's url and sha256.
{% set version = load_file_regex(load_file="../../../include/support/version.h", from_recipe_dir=True,
                                 regex_pattern='ALIGNER_VERSION "(.*)"').group(1) %}

package:
  name: aligner
  version: {{ version }}

source:
  git_url: ../../..

build:
  number: 0
  skip: true  # [not linux]
  run_exports:
    - {{ pin_subpackage("aligner", max_pin="x") }}
  # The CUDA runtime is linked in, so the package needs nothing of CUDA's, and runs on the CPU where there is no driver.
  ignore_run_exports_from:
    - {{ compiler("cuda") }}
    - cuda-cudart-static

requirements:
  build:
    - {{ compiler("c") }}
    - {{ compiler("cxx") }}
    - {{ compiler("cuda") }}
    - {{ stdlib("c") }}
    - make
  host:
    - cuda-version {{ cuda_compiler_version }}
    - cuda-cudart-static
    - htslib
    - isa-l
    - libdeflate
    - zlib

test:
  commands:
    - aligner --version | grep -F "{{ version }}"
    - aligner info | grep -F "{{ cuda_compiler_version }}"
    - echo -e '>one\nGATTACAGGCTTACCGATCGTTAGCAATGCCGTAAGCTTGACCATGGAC' > ref.fa
    - aligner index ref.fa
    - aligner single ref.fa | grep -F 49M
    - test -f "$PREFIX/share/aligner/workflow/Snakefile"

about:
  summary: Short-read alignment on an NVIDIA GPU or on the CPU, with sorting, duplicate marking and QC
  license: MIT AND LicenseRef-NVIDIA-End-User-License-Agreement
  license_file: LICENSE
