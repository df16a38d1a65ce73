package io.urutau.cli;

import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParentCommand;

@Command(name = "run", description = "Replicate. This is the default command.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class RunCommand implements Callable<Integer> {
  @ParentCommand Urutau root;
  @Mixin SpecFile spec;
  @Mixin RunOptions options;

  @Option(
      names = "--until-caught-up",
      description = "End once all that the source had committed at the start is mirrored.")
  boolean untilCaughtUp;

  @Override
  public Integer call() throws Exception {
    root.host().execute(options.run(spec, untilCaughtUp));
    return 0;
  }
}
