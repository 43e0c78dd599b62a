package gradespool;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** Runs all of a student's JUnit tests. The argument is the folder that holds `tests`, and gets report.xml. */
public class GradespoolOwnTests implements TestExecutionListener {
    private final StringBuilder report = new StringBuilder("<testsuite>");
    private boolean passed = true;

    @Override
    public void executionFinished(TestIdentifier test, TestExecutionResult result) {
        String start = "<testcase name=\"" + test.getLegacyReportingName().replaceAll("(?s)[^\\p{L}\\w.].*", "") + "\">";
        if (result.getStatus() == TestExecutionResult.Status.FAILED) {
            passed = false;
            report.append(start).append("<failure>");
            result.getThrowable().ifPresent(failure -> {
                report.append(failure.getClass().getName());
                for (StackTraceElement frame : failure.getStackTrace()) {
                    report.append(" ").append(frame.getFileName()).append(":").append(frame.getLineNumber());
                }
            });
            report.append("</failure></testcase>");
        } else if (test.isTest() && result.getStatus() == TestExecutionResult.Status.SUCCESSFUL) {
            report.append(start).append("</testcase>");
        }
    }

    static boolean run(Path output) throws Exception {
        GradespoolOwnTests listener = new GradespoolOwnTests();
        var roots = DiscoverySelectors.selectClasspathRoots(Set.of(output.resolve("tests")));
        LauncherFactory.create().execute(LauncherDiscoveryRequestBuilder.request().selectors(roots).build(), listener);
        Files.writeString(output.resolve("report.xml"), listener.report + "</testsuite>");
        return listener.passed;
    }

    public static void main(String[] args) throws Exception {
        System.exit(run(Path.of(args[0])) ? 0 : 1);
    }
}
