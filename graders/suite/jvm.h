/* Starts Java sooner, from an archive of the classes that most programs load. */
#pragma once

#include "graders/sandbox/container.h"
#include "graders/suite/words.h"

/* For a java or javac command. */
void java_use_archive(Words *command, const char *archive);
/* Does nothing unless it is a java or javac command. */
void java_share_classes(Container *container, Words *command);
