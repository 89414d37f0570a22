# SPDX-License-Identifier: GPL-2.0-only
# Laid out like the tools in a kernel's spec. To make it one more subpackage there, take the macro,
# the build and install lines, and the blocks that name perf-profgen.

# perf links libtraceevent dynamically in these distributions, and there is no static one.
%global profgen_make \
  %{make_build} prefix=%{_prefix} bindir=%{_bindir} libdir=%{_libdir} \\\
  libexecdir=%{_libexecdir} datadir=%{_datadir} mandir=%{_mandir} \\\
  docdir=%{_docdir}/perf-profgen perfexecdir=%{_libexecdir}/perf-core \\\
  TRACEEVENT_LIBS=-ltraceevent

Name: perf-profgen
Version: 0.1.0
Release: 1%{?dist}
Summary: Profiles for compilers and for people from perf recordings
License: GPL-2.0-only
Source0: perf-profgen-%{version}.tar.gz

BuildRequires: gcc, make, gawk
BuildRequires: binutils-devel, elfutils-devel, libdeflate-devel, libtraceevent-devel
BuildRequires: libmd-devel, pcre2-devel, xz-devel, zydis-devel >= 4
Requires: perf >= 5.14

%description -n perf-profgen
This package contains a plugin for perf script, and the perf profgen command.
They turn a recording into sample profiles for profile-guided optimization with
LLVM, GCC and BOLT, and into reports and flame graphs.

%prep
%autosetup

%build
%set_build_flags
%{profgen_make} all

%install
%{profgen_make} DESTDIR=%{buildroot} install

%check
test "$(%{buildroot}%{_bindir}/perf-profgen --version)" = "perf-profgen %{version}"

%files -n perf-profgen
%license COPYING
%{_bindir}/perf-profgen
%{_libexecdir}/perf-profgen/
%{_libexecdir}/perf-core/dlfilters/profgen.so
%{_libexecdir}/perf-core/scripts/profgen/
%{_mandir}/man1/perf-profgen.1*
%dir %{_datadir}/bash-completion
%dir %{_datadir}/bash-completion/completions
%{_datadir}/bash-completion/completions/perf-profgen
%dir %{_datadir}/cmake
%{_datadir}/cmake/PerfProfgen/
%{_datadir}/perf-profgen/
%{_docdir}/perf-profgen/

%changelog
* Fri Dec 25 2026 perf-profgen <perf-profgen@example.org> - 0.1.0-1
- First package
