package gradespool;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** What one party's classes may name, as jvm_rules.txt has it. Names of classes have slashes. */
final class GradespoolRules {
    private final Set<String> own;
    private final Set<String> wholeClasses = new HashSet<>();
    private final List<String> patterns = new ArrayList<>();
    private final Set<String> partClasses = new HashSet<>();
    private final Set<String> members = new HashSet<>();
    private final List<String> barredMembers = new ArrayList<>();
    private final Set<String> barredTexts = new HashSet<>();

    /** `own` are the classes, beside the listed ones, that the party may use. */
    GradespoolRules(String text, Set<String> own) {
        this.own = own;
        for (String line : text.split("\n")) {
            if (!line.isEmpty() && !line.startsWith("#") && !line.startsWith("[")) {
                List<String> words = Arrays.asList(line.split(" "));
                add(words.get(0), words.subList(1, words.size()));
            }
        }
    }

    private void add(String head, List<String> words) {
        if (head.equals("-")) {
            barredMembers.addAll(words);
        } else if (head.equals("=")) {
            barredTexts.addAll(words);
        } else if (head.endsWith(":")) {
            partClasses.add(head.substring(0, head.length() - 1));
            for (String member : words) {
                members.add(head + member);
            }
        } else {
            for (String name : words) {
                (name.contains("*") ? patterns : wholeClasses).add(head + name);
            }
        }
    }

    private static boolean matches(String pattern, String name) {
        int star = pattern.indexOf('*');
        return name.regionMatches(0, pattern, 0, star) && name.indexOf('/', star) < 0
                && name.endsWith(pattern.substring(star + 1));
    }

    /** Whether all of its members may be used, and so may be inherited. */
    boolean allowsWhole(String type) {
        if (own.contains(type) || wholeClasses.contains(type)) {
            return true;
        }
        for (String pattern : patterns) {
            if (matches(pattern, type)) {
                return true;
            }
        }
        return false;
    }

    boolean allowsClass(String type) {
        if (type.startsWith("[")) {
            return !type.endsWith(";") || allowsClass(type.substring(type.indexOf('L') + 1, type.length() - 1));
        }
        return partClasses.contains(type) || allowsWhole(type);
    }

    boolean allowsMember(String owner, String name, String descriptor) {
        String member = owner + "." + name + descriptor;
        for (String barred : barredMembers) {
            if (member.contains(barred)) {
                return false;
            }
        }
        /* An array has only Object's members. */
        return owner.startsWith("[") || members.contains(owner + ":" + name) || allowsWhole(owner);
    }

    /** An annotation, on which JUnit may act, is named by a descriptor alone. */
    boolean allowsText(String text) {
        if (text.startsWith("Lorg/") && text.indexOf(';') == text.length() - 1 && !text.contains("<")) {
            return !barredTexts.contains(text) && allowsClass(text.substring(1, text.length() - 1));
        }
        return !barredTexts.contains(text);
    }
}
