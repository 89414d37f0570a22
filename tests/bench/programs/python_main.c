// SPDX-License-Identifier: GPL-2.0-only
/* Runs a script on CPython, with the library under PREFIX and the same hashes in every run. */
#include <Python.h>

#ifndef PREFIX
#define PREFIX "/usr"
#endif

int main(int argc, char **argv)
{
	PyConfig config;

	PyConfig_InitPythonConfig(&config);
	config.use_environment = 0;
	config.site_import = 0;
	config.safe_path = 1;
	config.use_hash_seed = 1;
	config.hash_seed = 1;
	PyConfig_SetBytesString(&config, &config.home, PREFIX);
	PyConfig_SetBytesArgv(&config, argc, argv);

	PyStatus status = Py_InitializeFromConfig(&config);

	if (PyStatus_Exception(status))
		Py_ExitStatusException(status);
	return Py_RunMain();
}
