package gradespool;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;

/**
 * Runs jobs one after another, each in a thread and with a class loader of its own. Arguments: `main`, `junit`
 * or `call`, the student's classes, and for the last two the staff's. java/batch.c describes the input and the output.
 */
public final class GradespoolShared extends Thread {
    /** The last one that jvm_rules.txt was checked against. */
    private static final int NEWEST_JDK = 25;
    /** A sixteenth of the plain way's, since compiled frames are smaller than interpreted ones. */
    private static final int STACK_SIZE = 512 * 1024;
    private static final int NO_STATUS = -1;

    private static String mode;

    private final Semaphore end = new Semaphore(0);
    private final Sink out;
    private final Sink err;
    private final String[] words;
    private final byte[] input;
    private int status = NO_STATUS;
    private String report = "";

    private static final class Sink extends OutputStream {
        final ByteArrayOutputStream content = new ByteArrayOutputStream();
        final int limit;
        /** How much of that a JVM would lose at its exit depends on its version. */
        boolean hasUnflushed;

        Sink(int limit) {
            this.limit = limit;
        }

        @Override
        public void write(int one) {
            write(new byte[] {(byte) one}, 0, 1);
        }

        @Override
        public void write(byte[] data, int start, int size) {
            if (size >= limit - content.size()) {
                endJob(NO_STATUS);
            }
            content.write(data, start, size);
            hasUnflushed = true;
        }

        @Override
        public void flush() {
            hasUnflushed = false;
        }

        @Override
        public void close() {
            flush();
        }

        PrintStream printer(String encodingProperty) throws IOException {
            return new PrintStream(this, true, System.getProperty(encodingProperty, Charset.defaultCharset().name()));
        }
    }

    private GradespoolShared(DataInputStream jobs) throws IOException {
        super(null, null, "main", STACK_SIZE);
        int outputLimit = jobs.readInt();
        out = new Sink(outputLimit);
        err = new Sink(outputLimit);
        words = new String[jobs.readInt()];
        for (int i = 0; i < words.length; i++) {
            /* As the launcher reads arguments. */
            words[i] = new String(jobs.readNBytes(jobs.readInt()), System.getProperty("sun.jnu.encoding"));
        }
        input = jobs.readNBytes(jobs.readInt());
        setContextClassLoader(new GradespoolLoader());
    }

    /** The thread stays here for good, so that no `catch` or `finally` runs. */
    private static void endJob(int status) {
        GradespoolShared job = (GradespoolShared) currentThread();
        job.status = status;
        job.end.release();
        while (true) {
            LockSupport.park();
        }
    }

    /** Stands in for System.exit. */
    public static void exit(int status) {
        endJob(mode.equals("main") ? status & 0xff : NO_STATUS);
    }

    private void runMain() throws ReflectiveOperationException {
        Method main = getContextClassLoader().loadClass(words[0]).getDeclaredMethod("main", String[].class);
        int modifiers = main.getModifiers();
        if (!Modifier.isPublic(modifiers) || !Modifier.isStatic(modifiers) || main.getReturnType() != void.class) {
            throw new NoSuchMethodException();
        }
        main.setAccessible(true);
        main.invoke(null, (Object) Arrays.copyOfRange(words, 1, words.length));
    }

    private void runCase() throws ReflectiveOperationException {
        /* By name, since an image may have no JUnit to compile that class with. */
        Method run = Class.forName("gradespool.GradespoolJUnit").getMethod("run", String.class, long.class);
        report = (String) run.invoke(null, words[0], Long.parseLong(words[1]));
    }

    @Override
    public void run() {
        try {
            switch (mode) {
                case "junit" -> runCase();
                case "call" -> report = GradespoolShow.call(getContextClassLoader().loadClass(words[0]), words[1]);
                default -> runMain();
            }
            status = 0;
        } catch (Throwable uncaught) {
            /* Only the plain way has the true stack trace. */
            status = NO_STATUS;
        }
        end.release();
    }

    private static void send(DataOutputStream answers, byte[] data) throws IOException {
        answers.writeInt(data.length);
        answers.write(data);
    }

    private void runAndAnswer(DataOutputStream answers) throws IOException {
        System.setIn(new BufferedInputStream(new ByteArrayInputStream(input)));
        System.setOut(out.printer("stdout.encoding"));
        System.setErr(err.printer("stderr.encoding"));
        long startedAt = System.nanoTime();
        start();
        end.acquireUninterruptibly();
        byte[] reported = report.getBytes(StandardCharsets.UTF_8);
        boolean isInOrder = !out.hasUnflushed && !err.hasUnflushed && reported.length < out.limit;
        answers.writeInt(isInOrder ? status : NO_STATUS);
        answers.writeInt((int) ((System.nanoTime() - startedAt) / 1000));
        send(answers, out.content.toByteArray());
        send(answers, err.content.toByteArray());
        send(answers, reported);
        answers.flush();
    }

    public static void main(String[] args) {
        DataInputStream jobs = new DataInputStream(System.in);
        DataOutputStream answers = new DataOutputStream(new BufferedOutputStream(new FileOutputStream(FileDescriptor.out)));
        try {
            mode = args[0];
            GradespoolLoader.prepare(args[1], args.length > 2 ? args[2] : null);
            int count = Runtime.version().feature() <= NEWEST_JDK ? jobs.readInt() : 0;
            for (int number = 0; number < count; number++) {
                answers.writeInt(number);
                new GradespoolShared(jobs).runAndAnswer(answers);
            }
        } catch (IOException unsuited) {
            /* The jobs that have no answer run plainly. */
        } finally {
            Runtime.getRuntime().halt(0);
        }
    }
}
