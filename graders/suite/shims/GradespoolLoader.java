package gradespool;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;

/** Gives one job its own copy of the student's and the tests' classes, and so its own static fields. */
final class GradespoolLoader extends ClassLoader {
    /** By name, with dots. A class that breaks the rules has null. */
    private static final Map<String, byte[]> classes = new HashMap<>();

    private static Map<String, byte[]> read(File folder, String prefix) throws IOException {
        Map<String, byte[]> found = new HashMap<>();
        for (File file : folder.listFiles()) {
            String path = prefix + file.getName();
            if (file.isDirectory()) {
                found.putAll(read(file, path + "/"));
                continue;
            }
            if (!path.endsWith(".class") || getSystemResource(path) != null) {
                throw new IOException(path + " is a resource, or has the name of a class of ours");
            }
            try (InputStream content = new FileInputStream(file)) {
                found.put(path.substring(0, path.lastIndexOf('.')), content.readAllBytes());
            }
        }
        return found;
    }

    private static void admit(Map<String, byte[]> files, GradespoolRules rules) throws IOException {
        for (Map.Entry<String, byte[]> each : files.entrySet()) {
            GradespoolClassFile file = new GradespoolClassFile(each.getValue());
            String name = each.getKey().replace('/', '.');
            /* Else the student's code could call a class of the staff's, which may do more. */
            if (classes.containsKey(name)) {
                throw new IOException("two classes are named " + name);
            }
            classes.put(name, file.obeys(rules) ? file.withExitOf("gradespool/GradespoolShared") : null);
        }
    }

    /** Reads and checks all classes, before any of them runs. `testFolder` may be null. */
    static void prepare(String studentFolder, String testFolder) throws IOException {
        String rules = new String(getSystemResourceAsStream("gradespool/rules").readAllBytes(), StandardCharsets.UTF_8);
        Map<String, byte[]> student = read(new File(studentFolder), "");
        admit(student, new GradespoolRules(rules.substring(0, rules.indexOf("\n[")), student.keySet()));
        if (testFolder != null) {
            Map<String, byte[]> tests = read(new File(testFolder), "");
            Map<String, byte[]> both = new HashMap<>(student);
            both.putAll(tests);
            admit(tests, new GradespoolRules(rules, both.keySet()));
        }
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (!classes.containsKey(name)) {
            return super.loadClass(name, resolve);
        }
        byte[] content = classes.get(name);
        /* Not an exception, which the code could catch. */
        if (content == null) {
            Runtime.getRuntime().halt(0);
        }
        Class<?> loaded = findLoadedClass(name);
        return loaded != null ? loaded : defineClass(name, content, 0, content.length);
    }
}
