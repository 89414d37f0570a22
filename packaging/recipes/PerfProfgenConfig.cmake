# SPDX-License-Identifier: GPL-2.0-only
#
# perf_profgen_use(TARGET... PROFILE FILE [PROBES] [THINLTO] [FRAME_POINTERS])
#
# Builds the targets so that they can be recorded, and with FILE once that exists. They are built
# again whenever it changes. See guide.md in perf-profgen's documentation.

if(CMAKE_VERSION VERSION_LESS 3.15)
	message(FATAL_ERROR "PerfProfgen needs CMake 3.15 or later")
endif()

find_program(PERF_PROFGEN perf-profgen HINTS "${CMAKE_CURRENT_LIST_DIR}/../../../bin")
if(NOT PERF_PROFGEN)
	message(FATAL_ERROR "PerfProfgen cannot find perf-profgen; add its folder to PATH")
endif()

# The flags of the project's compilers, given the further arguments of `perf profgen flags`.
function(_perf_profgen_flags result)
	set(lines "")
	foreach(language C CXX)
		if(NOT CMAKE_${language}_COMPILER_LOADED)
			continue()
		endif()
		# With a launcher, as in CC="ccache clang", the compiler is in ARG1.
		string(STRIP "${CMAKE_${language}_COMPILER} ${CMAKE_${language}_COMPILER_ARG1}" compiler)
		execute_process(
			COMMAND "${CMAKE_COMMAND}" -E env "PWD=${CMAKE_SOURCE_DIR}" "${PERF_PROFGEN}" flags
				"--compiler=${compiler}" ${ARGN}
			WORKING_DIRECTORY "${CMAKE_SOURCE_DIR}" OUTPUT_VARIABLE line RESULT_VARIABLE failed)
		list(APPEND lines "${line}")
		list(REMOVE_DUPLICATES lines)
		if(failed OR NOT lines STREQUAL line)
			message(FATAL_ERROR "perf_profgen_use() needs clang or GCC, and the same for C and C++; "
				"PROBES and THINLTO need clang. Set CMAKE_C_COMPILER and CMAKE_CXX_COMPILER")
		endif()
	endforeach()
	separate_arguments(flags UNIX_COMMAND "${lines}")
	set(${result} "${flags}" PARENT_SCOPE)
endfunction()

function(perf_profgen_use)
	cmake_parse_arguments(PARSE_ARGV 0 arg "PROBES;THINLTO;FRAME_POINTERS" "PROFILE" "")
	if(NOT arg_UNPARSED_ARGUMENTS OR NOT arg_PROFILE)
		message(FATAL_ERROR "usage: perf_profgen_use(TARGET... PROFILE FILE [PROBES] [THINLTO] [FRAME_POINTERS])")
	endif()
	get_filename_component(profile "${arg_PROFILE}" ABSOLUTE)
	set(options "--probes=${arg_PROBES}" "--thinlto=${arg_THINLTO}"
		"--frame-pointers=${arg_FRAME_POINTERS}")
	string(TOLOWER "${options}" options)
	set(stamp "")

	# The search is repeated at each build, and so notices when the file comes or goes.
	string(REGEX REPLACE "([[*?])" "[\\1]" pattern "${profile}")
	file(GLOB found CONFIGURE_DEPENDS "${pattern}")
	if(found)
		# As a flag, the hash makes every build tool compile every source again.
		set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${profile}")
		file(SHA1 "${profile}" hash)
		set(stamp "-DPERF_PROFGEN_PROFILE=${hash}")
		list(APPEND options "${profile}")
		message(STATUS "perf-profgen: optimising by ${profile}")
	else()
		message(STATUS "perf-profgen: building without a profile, until there is ${profile}")
	endif()

	_perf_profgen_flags(flags ${options})
	foreach(target IN LISTS arg_UNPARSED_ARGUMENTS)
		foreach(flag IN LISTS flags stamp)
			target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:C,CXX>:${flag}>")
		endforeach()
		target_link_options(${target} PRIVATE ${flags})
	endforeach()
endfunction()
