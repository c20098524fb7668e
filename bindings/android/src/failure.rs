//! Errors and panics, as exceptions.

use std::any::Any;

use jni::errors::ErrorPolicy;
use jni::objects::{JObject, JThrowable};
use jni::strings::JNIString;
use jni::{Env, EnvUnowned, JValue, jni_sig, jni_str};
use percell::{Error, ErrorKind};

pub type Result<T> = std::result::Result<T, Failure>;

pub enum Failure {
    Percell(Error),
    /// What sort of object was used after it was closed.
    Closed(&'static str),
    /// The message of an `IllegalArgumentException`.
    Illegal(String),
    Jvm(jni::errors::Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Percell(error)
    }
}

impl From<jni::errors::Error> for Failure {
    fn from(error: jni::errors::Error) -> Self {
        Self::Jvm(error)
    }
}

pub fn misuse(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Argument, message)
}

/// The body of every native function.
pub fn enter<'local, T: Default>(
    mut env: EnvUnowned<'local>,
    work: impl FnOnce(&mut Env<'local>) -> Result<T>,
) -> T {
    env.with_env(work).resolve::<Throw>()
}

/// A `PercellException`.
pub fn exception<'local>(
    env: &mut Env<'local>,
    error: &Error,
) -> jni::errors::Result<JObject<'local>> {
    let kind = env.new_string(format!("{:?}", error.kind()))?;
    let (summary, text) = (env.new_string(error.message())?, env.new_string(error.to_string())?);
    let (line, column) = error.location().map_or((0, 0), |it| (it.line as i32, it.column as i32));
    env.new_object(
        jni_str!("percell/PercellException"),
        jni_sig!("(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;II)V"),
        &[
            (&kind).into(),
            (&summary).into(),
            (&text).into(),
            JValue::Int(line),
            JValue::Int(column),
        ],
    )
}

fn throw(env: &mut Env<'_>, failure: Failure) -> jni::errors::Result<()> {
    let error = match failure {
        // Such as an OutOfMemoryError, which says more than we could.
        _ if env.exception_check() => return Ok(()),
        Failure::Closed(what) => {
            let message = JNIString::new(format!("the {what} is closed"));
            return env.throw_new(jni_str!("java/lang/IllegalStateException"), message);
        }
        Failure::Illegal(message) => {
            let message = JNIString::new(message);
            return env.throw_new(jni_str!("java/lang/IllegalArgumentException"), message);
        }
        Failure::Jvm(error) => Error::new(ErrorKind::Internal, format!("JNI failed: {error}")),
        Failure::Percell(error) => error,
    };
    let exception = exception(env, &error)?;
    let exception = env.cast_local::<JThrowable>(exception)?;
    env.throw(exception)
}

struct Throw;

impl<T: Default> ErrorPolicy<T, Failure> for Throw {
    type Captures<'local: 'method, 'method> = ();

    fn on_error<'local: 'method, 'method>(
        env: &mut Env<'local>,
        (): &mut (),
        failure: Failure,
    ) -> jni::errors::Result<T> {
        // Its error is only that an exception is now pending.
        let _ = throw(env, failure);
        Ok(T::default())
    }

    fn on_panic<'local: 'method, 'method>(
        env: &mut Env<'local>,
        (): &mut (),
        panic: Box<dyn Any + Send>,
    ) -> jni::errors::Result<T> {
        let words = panic.downcast_ref::<String>().map(String::as_str);
        let words = words.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        let error = Error::new(ErrorKind::Internal, format!("percell panicked: {words}"));
        Self::on_error(env, &mut (), error.into())
    }
}
