#include "graders/formats/gradescope/recipe.h"

#include "graders/image.h"

static const char dockerfile[] =
	"FROM docker.io/gradescope/autograder-base:latest\n" SETUP_ENVIRONMENT
	"COPY source /autograder/source\n"
	"RUN cp /autograder/source/run_autograder /autograder/ && chmod +x /autograder/run_autograder && " REFRESH_PACKAGES
	" && cd /autograder/source && bash setup.sh && " CLEAN_UP "\n";

void gradescope_plan_setup(Files *files, Files *context)
{
	files_add_text(context, "Dockerfile", dockerfile);
	files_add_below(context, "source", files);
}
