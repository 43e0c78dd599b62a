import java.io.*;
import java.nio.file.*;
import java.util.*;
import java.util.stream.*;

/** Uses what javac and students' programs usually use, so that those classes are archived. */
public class GradespoolWarm {
    public static void main(String[] arguments) throws Exception {
        com.sun.tools.javac.Main.compile(
            new String[] {"-encoding", "UTF-8", "-proc:none", "-cp", ".", "-d", "classes", "GradespoolWarm.java"});
        Scanner scanner = new Scanner(new ByteArrayInputStream("1 2 3.5 word\nline\n".getBytes()));
        long sum = scanner.nextInt() + scanner.nextLong();
        System.out.printf("%d %.2f %s%n", sum, scanner.nextDouble(), scanner.next());
        System.out.println("sum " + sum + scanner.nextLine() + 1 + ' ' + 2.5 + scanner.hasNextInt());
        System.out.println("line " + new BufferedReader(new InputStreamReader(System.in)).readLine());
        List<String> words = new ArrayList<>(Arrays.asList("b a c".split("\\s+")));
        words.sort(Comparator.comparing(word -> word.length()));
        Map<String, Integer> counts = new TreeMap<>();
        words.forEach(word -> counts.merge(word, 1, Integer::sum));
        System.out.println(words.stream().filter(word -> !word.isEmpty()).map(String::toUpperCase).sorted()
            .collect(Collectors.joining(",")) + IntStream.range(0, 3).sum() + counts);
        System.out.println(List.of(new LinkedList<>(words), new PriorityQueue<>(words), new ArrayDeque<>(words),
            new TreeSet<>(words), new LinkedHashSet<>(words), new Random().nextInt(), new StringTokenizer("a b"),
            new java.math.BigDecimal("1.5").toBigInteger(), Files.readAllLines(Paths.get("GradespoolWarm.java")).size()));
    }
}
