package gradespool;

import java.lang.reflect.AnnotatedElement;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Set;
import java.util.TreeSet;
import org.junit.platform.engine.DiscoverySelector;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.LauncherDiscoveryRequest;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** Arguments: TEST_CLASSES CASES_FILE REPORT_FILE, then list or run ID. */
public class GradespoolJUnit implements TestExecutionListener {
    private final StringBuilder report = new StringBuilder("<testsuite>");

    private static long ticket = -1;
    private static Launcher launcher;

    /** Whether a case is to run as its twin: see decoys/twins.c. */
    public static boolean holdsTicket(long mask, long masked) {
        return (ticket ^ mask) == masked;
    }

    private static LauncherDiscoveryRequest request(DiscoverySelector selector) {
        return LauncherDiscoveryRequestBuilder.request().selectors(selector).build();
    }

    private static String describe(Throwable failure) {
        StringBuilder text = new StringBuilder(failure.toString());
        int shown = 0;
        for (StackTraceElement frame : failure.getStackTrace()) {
            if (!frame.getClassName().matches("(org\\.junit|org\\.assertj|junit|java|jdk|gradespool)\\..*") && shown++ < 8) {
                text.append("\n  at ").append(frame);
            }
        }
        return text.toString().replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;");
    }

    @Override
    public void executionSkipped(TestIdentifier test, String reason) {
        report.append("<testcase><skipped/></testcase>");
    }

    @Override
    public void executionFinished(TestIdentifier test, TestExecutionResult result) {
        if (result.getStatus() != TestExecutionResult.Status.SUCCESSFUL) {
            report.append("<testcase><failure>").append(result.getThrowable().map(GradespoolJUnit::describe).orElse(""))
                    .append("</failure></testcase>");
        } else if (test.isTest()) {
            report.append("<testcase/>");
        }
    }

    private static boolean isDisabled(AnnotatedElement element) {
        return Arrays.stream(element.getAnnotations()).map(mark -> mark.annotationType().getName())
                .anyMatch(name -> name.equals("org.junit.jupiter.api.Disabled") || name.equals("org.junit.Ignore"));
    }

    private static boolean isDisabled(MethodSource method) {
        for (Class<?> around = method.getJavaClass(); around != null; around = around.getEnclosingClass()) {
            if (isDisabled(around)) {
                return true;
            }
        }
        try {
            return isDisabled(method.getJavaMethod());
        } catch (RuntimeException notFound) {
            return false;
        }
    }

    /** A parameterised method is one case, since its invocations are known only when it runs. */
    private static String list(Path classes) {
        TestPlan plan = LauncherFactory.create()
                .discover(request(DiscoverySelectors.selectClasspathRoots(Set.of(classes)).get(0)));
        Set<String> lines = new TreeSet<>();
        for (TestIdentifier engine : plan.getRoots()) {
            for (TestIdentifier test : plan.getDescendants(engine)) {
                test.getSource().filter(MethodSource.class::isInstance).map(MethodSource.class::cast)
                        .filter(method -> !isDisabled(method)).ifPresent(method -> {
                    String name = test.getLegacyReportingName().replaceAll("\\(\\)$", "");
                    lines.add(method.getClassName() + "." + name + "\t" + test.getUniqueId() + "\n");
                });
            }
        }
        return String.join("", lines);
    }

    /** Returns the case's report. A shared JVM calls this for each case. */
    public static String run(String id, long givenTicket) {
        GradespoolJUnit listener = new GradespoolJUnit();
        ticket = givenTicket;
        if (launcher == null) {
            launcher = LauncherFactory.create();
        }
        launcher.execute(request(DiscoverySelectors.selectUniqueId(id)), listener);
        return listener.report + "</testsuite>";
    }

    public static void main(String[] args) throws Exception {
        if (args[3].equals("list")) {
            Files.writeString(Path.of(args[1]), list(Path.of(args[0])));
        } else {
            Path ticketFile = Path.of(args[1]).resolveSibling("ticket");
            long given = Files.exists(ticketFile) ? Long.parseLong(Files.readString(ticketFile)) : -1;
            Files.write(Path.of(args[2]), run(args[4], given).getBytes("UTF-8"));
        }
        System.exit(0);
    }
}
