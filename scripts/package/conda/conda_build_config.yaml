# CUDA 12.9 is the last that runs with glibc 2.17, which Bioconda builds for. It takes GCC up to 14.
cuda_compiler:
  - cuda-nvcc
cuda_compiler_version:
  - "12.9"
c_compiler_version:
  - "13"
cxx_compiler_version:
  - "13"
c_stdlib:
  - sysroot
c_stdlib_version:
  - "2.17"
