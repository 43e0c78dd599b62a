package gradespool;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jacoco.core.analysis.Analyzer;
import org.jacoco.core.analysis.CoverageBuilder;
import org.jacoco.core.analysis.IClassCoverage;
import org.jacoco.core.analysis.IMethodCoverage;
import org.jacoco.core.data.ExecutionDataStore;
import org.jacoco.core.data.SessionInfoStore;
import org.jacoco.core.instr.Instrumenter;
import org.jacoco.core.runtime.LoggerRuntime;
import org.jacoco.core.runtime.RuntimeData;

/** Runs GradespoolOwnTests on classes that JaCoCo has rewritten, and writes their lines as gcov would. */
public class GradespoolCoverage {
    private static String describe(IClassCoverage type) {
        List<String> lines = new ArrayList<>();
        for (IMethodCoverage method : type.getMethods()) {
            String name = method.getName().equals("<init>") ? type.getName().replaceAll(".*[/$]", "") : method.getName();
            for (int line = method.getFirstLine(); line > 0 && line <= method.getLastLine(); line++) {
                var instructions = method.getLine(line).getInstructionCounter();
                // The constructor that the compiler adds has one line, which holds no code of the class's.
                boolean isImplied = method.getName().equals("<init>") && method.getInstructionCounter().getTotalCount() == 3;
                if (instructions.getTotalCount() > 0 && !isImplied) {
                    lines.add("{\"line_number\":" + line + ",\"count\":" + instructions.getCoveredCount()
                            + ",\"function_name\":\"" + name + "\"}");
                }
            }
        }
        return "{\"file\":\"" + type.getPackageName() + "." + type.getSourceFileName() + "\",\"lines\":["
                + String.join(",", lines) + "]}";
    }

    private static boolean isSubject(Path path) {
        return path.toString().endsWith(".class") && !path.getParent().endsWith("gradespool");
    }

    public static void main(String[] args) throws Exception {
        Path output = Path.of(args[0]);
        LoggerRuntime runtime = new LoggerRuntime();
        RuntimeData data = new RuntimeData();
        Map<Path, byte[]> originals = new LinkedHashMap<>();
        try (Stream<Path> paths = Files.walk(output.resolve("version"))) {
            for (Path path : (Iterable<Path>) paths.filter(GradespoolCoverage::isSubject)::iterator) {
                originals.put(path, Files.readAllBytes(path));
                Files.write(path, new Instrumenter(runtime).instrument(originals.get(path), path.toString()));
            }
        }
        runtime.startup(data);
        boolean passed = GradespoolOwnTests.run(output);

        ExecutionDataStore store = new ExecutionDataStore();
        CoverageBuilder coverage = new CoverageBuilder();
        data.collect(store, new SessionInfoStore(), false);
        for (var original : originals.entrySet()) {
            new Analyzer(store, coverage).analyzeClass(original.getValue(), original.getKey().toString());
        }
        List<String> files = new ArrayList<>();
        coverage.getClasses().forEach(type -> files.add(describe(type)));
        Files.writeString(output.resolve("coverage"), "{\"files\":[" + String.join(",", files) + "]}");
        System.exit(passed ? 0 : 1);
    }
}
