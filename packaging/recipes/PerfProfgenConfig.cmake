# SPDX-License-Identifier: GPL-2.0-only
#
# perf_profgen_use(TARGET... PROFILE FILE [PROBES] [THINLTO])
#
# Builds the targets so that they can be recorded, and with FILE once that exists. They are built
# again whenever it changes. See guide.md in perf-profgen's documentation.

if(CMAKE_VERSION VERSION_LESS 3.15)
	message(FATAL_ERROR "PerfProfgen needs CMake 3.15 or later")
endif()

function(_perf_profgen_compiler result)
	foreach(language C CXX)
		if(CMAKE_${language}_COMPILER_LOADED)
			list(APPEND compilers "${CMAKE_${language}_COMPILER_ID}")
		endif()
	endforeach()
	list(REMOVE_DUPLICATES compilers)
	if(NOT compilers MATCHES "^(Clang|GNU)$")
		message(FATAL_ERROR "perf_profgen_use() needs clang or GCC, and the same for C and C++; "
			"this build has '${compilers}'. Set CMAKE_C_COMPILER and CMAKE_CXX_COMPILER")
	endif()
	set(${result} "${compilers}" PARENT_SCOPE)
endfunction()

function(perf_profgen_use)
	cmake_parse_arguments(PARSE_ARGV 0 arg "PROBES;THINLTO" "PROFILE" "")
	if(NOT arg_UNPARSED_ARGUMENTS OR NOT arg_PROFILE)
		message(FATAL_ERROR "usage: perf_profgen_use(TARGET... PROFILE FILE [PROBES] [THINLTO])")
	endif()
	get_filename_component(profile "${arg_PROFILE}" ABSOLUTE)
	_perf_profgen_compiler(compiler)

	set(compile -g -fno-omit-frame-pointer)
	set(link -Wl,--build-id)
	if(compiler STREQUAL "Clang")
		set(use "-fprofile-sample-use=${profile}")
		# The unique names hold a hash of each file's path, which must not depend on the checkout.
		list(APPEND compile -fdebug-info-for-profiling -funique-internal-linkage-names
			"-fmacro-prefix-map=${CMAKE_SOURCE_DIR}/=")
		if(arg_PROBES)
			list(APPEND both -fpseudo-probe-for-profiling)
		endif()
		if(arg_THINLTO)
			list(APPEND both -flto=thin)
			list(APPEND link -fuse-ld=lld)
		endif()
	elseif(arg_PROBES OR arg_THINLTO)
		message(FATAL_ERROR "PROBES and THINLTO need clang; leave them out, or set CMAKE_C_COMPILER")
	else()
		set(use "-fauto-profile=${profile}")
	endif()

	# The search is repeated at each build, and so notices when the file comes or goes.
	string(REGEX REPLACE "([[*?])" "[\\1]" pattern "${profile}")
	file(GLOB found CONFIGURE_DEPENDS "${pattern}")
	if(found)
		# As a flag, the hash makes every build tool compile every source again.
		set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${profile}")
		file(SHA1 "${profile}" hash)
		list(APPEND compile "-DPERF_PROFGEN_PROFILE=${hash}")
		list(APPEND both "${use}")
		message(STATUS "perf-profgen: optimising by ${profile}")
	else()
		message(STATUS "perf-profgen: building without a profile, until there is ${profile}")
	endif()

	foreach(target IN LISTS arg_UNPARSED_ARGUMENTS)
		foreach(flag IN LISTS compile both)
			target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:C,CXX>:${flag}>")
		endforeach()
		target_link_options(${target} PRIVATE ${link} ${both})
	endforeach()
endfunction()
