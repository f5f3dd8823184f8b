#!/usr/bin/env bash
# Makes a Debian package of the files that `make install PREFIX=/usr` put in WORK/debian/aligner. `make deb` runs it.
set -euo pipefail
umask 022

usage="usage: $0 WORK VERSION DATE OUTPUT_FOLDER"
work=${1:?$usage} version=${2:?$usage} date=${3:?$usage} output=$(realpath "${4:?$usage}")
# Whoever builds a package answers for it, as with Debian's own tools.
maintainer="${DEBFULLNAME:-$(id -un)} <${DEBEMAIL:-$(id -un)@$(uname -n)}>"
root=debian/aligner
doc=$root/usr/share/doc/aligner
cd "$work"

cat >debian/control <<END
Source: aligner
Section: science
Priority: optional
Maintainer: $maintainer

Package: aligner
Architecture: any
Depends: \${shlibs:Depends}
Suggests: samtools, snakemake, multiqc, python3
Description: short-read DNA alignment on an NVIDIA GPU or on the CPU
 Aligns short reads to a reference genome with BWA-MEM's scoring, and writes
 SAM, BAM or CRAM. In the same run it can trim adapters, sort, mark duplicates,
 recalibrate qualities and report QC. The records are the same on every device.
 .
 "aligner info" says whether this build has GPU code. That code needs NVIDIA's
 driver, and without one the program runs on the CPU.
END

cat >debian/changelog <<END
aligner ($version) unstable; urgency=medium

  * Release $version.

 -- $maintainer  $(date --utc --rfc-email --date "$date")
END

strip --remove-section=.comment --remove-section=.note $root/usr/bin/aligner
gzip -9n $root/usr/share/man/man1/aligner.1
gzip -9n <debian/changelog >$doc/changelog.gz
mv $doc/LICENSE $doc/copyright
ln -s copyright $doc/LICENSE
printf '\n%s\n' "A build with GPU code also holds NVIDIA's CUDA runtime, under the CUDA Toolkit's licence." \
    >>$doc/copyright

mkdir $root/DEBIAN
(cd $root && find usr -type f -print0 | sort -z | xargs -0 md5sum) >$root/DEBIAN/md5sums
dpkg-shlibdeps $root/usr/bin/aligner
dpkg-gencontrol -P$root
dpkg-deb --root-owner-group --build $root "$output"
