package io.urutau.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.engine.Run;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.function.Consumer;

/** A command that has run inside the test's JVM. */
public record Invocation(int status, String out, String err) {

  /** Runs a command, with {@code flink} to take any job that it starts to its end. */
  public static Invocation of(Consumer<Run> flink, String... arguments) {
    Host host =
        new Host() {

          @Override
          public void execute(Run run) {
            flink.accept(run);
          }
        };
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    int status = Urutau.execute(host, new PrintWriter(out), new PrintWriter(err), arguments);
    return new Invocation(status, out.toString(), err.toString());
  }

  /** Runs a command that must start no job. */
  public static Invocation of(String... arguments) {
    return of(
        run -> {
          throw new AssertionError("the command started a run");
        },
        arguments);
  }

  /** All that it printed, if it ended as expected. */
  public String endedWith(int expected) {
    assertThat(status).as("the exit status, after%n%s%s", out, err).isEqualTo(expected);
    return out + err;
  }
}
