/* What the module that an interpreter loads uses of Python's interface. Every version from 3.8 on has it. */
#pragma once

#include <stdio.h>
#include <sys/types.h>

typedef struct PyObject PyObject;

extern PyObject *PyExc_StopIteration, *PyExc_KeyboardInterrupt;
char *PyBytes_AsString(PyObject *bytes);
void PyErr_Clear(void);
int PyErr_GivenExceptionMatches(PyObject *given, PyObject *kind);
void PyErr_SetNone(PyObject *kind);
PyObject *PyImport_AddModule(const char *name);
int PyList_Append(PyObject *list, PyObject *item);
PyObject *PyModule_GetDict(PyObject *module);
void PyOS_AfterFork_Child(void);
void PyOS_BeforeFork(void);
PyObject *PyObject_CallObject(PyObject *function, PyObject *arguments);
void PyObject_GC_Track(void *object);
void PyObject_GC_UnTrack(void *object);
int PyObject_IsTrue(PyObject *object);
int PyRun_SimpleFileExFlags(FILE *file, const char *path, int closes, void *flags);
int PySys_AddAuditHook(int (*hook)(const char *event, PyObject *arguments, void *data), void *data);
PyObject *PySys_GetObject(const char *name);
int PySys_SetObject(const char *name, PyObject *value);
PyObject *PyTuple_GetItem(PyObject *tuple, ssize_t index);
PyObject *PyUnicode_DecodeFSDefault(const char *text);
PyObject *PyUnicode_EncodeFSDefault(PyObject *text);
void Py_DecRef(PyObject *object);
[[noreturn]] void Py_Exit(int status);
void Py_IncRef(PyObject *object);

/* script.c. Takes sys.is_settled from sitecustomize.py, if that has set it. */
void script_take_over(void);
