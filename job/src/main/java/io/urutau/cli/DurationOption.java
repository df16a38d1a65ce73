package io.urutau.cli;

import io.urutau.spec.model.Scalars;
import java.time.Duration;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads an option's duration as a spec's is read. */
final class DurationOption implements ITypeConverter<Duration> {
  @Override
  public Duration convert(String text) {
    return Scalars.DURATION
        .parser()
        .apply(text)
        .orElseThrow(
            () -> new TypeConversionException("must be " + Scalars.DURATION.description()));
  }
}
