import java.lang.reflect.InvocationTargetException;

/** Runs one call and writes its value as a literal. Usage: RESULT_FILE CLASS METHOD. Names are in full, since a student's classes share this package. */
public class GradespoolShow {
    private static final java.lang.StringBuilder out = new java.lang.StringBuilder();

    private static void quote(java.lang.String text, char mark) {
        out.append(mark);
        for (char c : text.toCharArray()) {
            if (c == '\n') {
                out.append("\\n");
            } else if (c < ' ') {
                out.append(java.lang.String.format("\\%03o", (int) c));
            } else {
                out.append(c == mark || c == '\\' ? "\\" : "").append(c);
            }
        }
        out.append(mark);
    }

    private static void showAll(java.lang.Iterable<?> items, java.lang.String opener, java.lang.String closer, boolean entries) {
        java.lang.String separator = "";
        out.append(opener);
        for (java.lang.Object item : items) {
            out.append(separator);
            if (entries) {
                show(((java.util.Map.Entry<?, ?>) item).getKey());
                out.append(": ");
            }
            show(entries ? ((java.util.Map.Entry<?, ?>) item).getValue() : item);
            separator = ", ";
        }
        out.append(closer);
    }

    private static void show(java.lang.Object value) {
        if (value == null || value instanceof java.lang.Number || value instanceof java.lang.Boolean) {
            out.append(value);
        } else if (value instanceof java.lang.CharSequence || value instanceof java.lang.Character || value instanceof java.lang.Enum) {
            quote(value.toString(), value instanceof java.lang.Character ? '\'' : '"');
        } else if (value instanceof java.util.Optional) {
            show(((java.util.Optional<?>) value).orElse(null));
        } else if (value instanceof java.util.Map) {
            showAll(((java.util.Map<?, ?>) value).entrySet(), "{", "}", true);
        } else if (value instanceof java.util.Set) {
            showAll((java.util.Set<?>) value, "set(", ")", false);
        } else if (value instanceof java.lang.Iterable) {
            showAll((java.lang.Iterable<?>) value, "[", "]", false);
        } else if (value.getClass().isArray()) {
            java.util.List<java.lang.Object> items = new java.util.ArrayList<>();
            for (int i = 0; i < java.lang.reflect.Array.getLength(value); i++) {
                items.add(java.lang.reflect.Array.get(value, i));
            }
            show(items);
        } else {
            out.append("an object of ").append(value.getClass());
        }
    }

    /** A shared JVM has a copy of this class, and calls this for each test. */
    static java.lang.String call(java.lang.Class<?> harness, java.lang.String method) throws java.lang.Throwable {
        out.setLength(0);
        try {
            java.lang.Object value = harness.getMethod(method).invoke(null);
            out.append('=');
            show(value);
        } catch (InvocationTargetException wrapper) {
            java.lang.Throwable raised = wrapper.getCause();
            if (raised instanceof java.lang.OutOfMemoryError) {
                throw raised;
            }
            out.append('!');
            for (java.lang.Class<?> type = raised.getClass(); type != null; type = type.getSuperclass()) {
                out.append(type == raised.getClass() ? "" : " ").append(type.getSimpleName());
            }
            out.append(": ").append(raised.getMessage());
            raised.setStackTrace(java.util.Arrays.stream(raised.getStackTrace())
                    .takeWhile(frame -> !frame.getClassName().endsWith("GradespoolCall")).limit(20)
                    .toArray(java.lang.StackTraceElement[]::new));
            raised.printStackTrace();
        }
        return out.toString();
    }

    public static void main(java.lang.String[] args) throws java.lang.Throwable {
        java.lang.String answer = call(java.lang.Class.forName(args[1]), args[2]);
        try (java.io.FileOutputStream result = new java.io.FileOutputStream(args[0])) {
            result.write(answer.getBytes("UTF-8"));
        }
        java.lang.System.out.flush();
        java.lang.System.exit(0);
    }
}
