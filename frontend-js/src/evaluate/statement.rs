//! Evaluates statements.

use super::checks::READ;
use super::lengths::Length;
use super::{Evaluator, Flow, Object, Value};
use crate::builtins::Builtin;
use crate::graph::{Binary, Label};
use crate::limits;
use crate::syntax::{Expression, ForOf, Loop, Statement, StatementKind, Switch};

impl<'a> Evaluator<'a, '_> {
    pub fn statements(&mut self, statements: &'a [Statement]) -> Flow<()> {
        statements.iter().try_for_each(|it| self.statement(it))
    }

    fn statement(&mut self, statement: &'a Statement) -> Flow<()> {
        self.nested(statement.span, |this| match &statement.kind {
            StatementKind::Empty => Ok(()),
            StatementKind::Expression(expression) => {
                this.growth.discarded = Some(expression.span);
                this.expression(expression).map(drop)
            }
            StatementKind::Initialize(declarators) => declarators
                .iter()
                .try_for_each(|(pattern, value)| this.assign(pattern, value).map(drop)),
            StatementKind::Block(block) => this.scoped(|this| {
                this.declare(&block.declarations, &[])?;
                this.statements(&block.statements)
            }),
            StatementKind::If(arms, otherwise) => this.join_at(None, |this, end| {
                for (condition, arm) in arms {
                    let condition = this.condition(condition)?;
                    this.divert((condition, true), end, |this| this.valueless(arm))?;
                }
                otherwise.as_ref().map_or(Ok(()), |it| this.statement(it))
            }),
            StatementKind::Loop(it) => this.plain_loop(it),
            StatementKind::ForOf(it) => this.for_of(it),
            StatementKind::Switch(it) => this.scoped(|this| this.switch(it)),
            StatementKind::Labelled(exit, body) => {
                this.join_at(Some(*exit), |this, _| this.statement(body))
            }
            StatementKind::Jump(target) => Err(this.jump(*target)),
            StatementKind::Throw => {
                let nothing = this.throw();
                Err(this.leave_call(0, Ok(nothing)))
            }
            StatementKind::Return(value) => Err(this.return_from_call(value.as_ref())),
        })
    }

    fn valueless(&mut self, statement: &'a Statement) -> Flow {
        self.statement(statement).map(|()| self.undefined())
    }

    fn exit_unless(&mut self, test: Option<&'a Expression>, exit: Label) -> Flow<()> {
        let Some(test) = test else { return Ok(()) };
        let holds = self.condition(test)?;
        self.divert((holds, false), exit, |this| Ok(this.undefined()))
    }

    fn plain_loop(&mut self, it: &'a Loop) -> Flow<()> {
        let after_test = |this: &mut Self, exit| {
            this.join_at(Some(it.targets.next), |this, _| this.statement(&it.body))?;
            it.update.as_ref().map(|it| this.expression(it)).transpose()?;
            this.exit_unless(it.test_after.as_ref(), exit)
        };
        self.join_at(Some(it.targets.exit), |this, exit| {
            // Where a list's growth must be counted, each iteration gets code while the test is fixed.
            let test = it.test_before.as_ref().filter(|_| !this.may_loop());
            for test in test.into_iter().cycle().take(limits::UNROLLED) {
                let (first, holds) = (this.objects.len(), this.condition(test)?);
                let known = this.fixed(holds).map(|it| this.graph.boolean(it != 0.0));
                this.divert((known.unwrap_or(holds), false), exit, |this| Ok(this.undefined()))?;
                after_test(this, exit)?;
                // A closure has its own copy of the loop's variables, which have one slot here.
                let closures =
                    this.objects[first..].iter_mut().filter(|it| matches!(it, Object::Closure(_)));
                closures.for_each(|it| *it = Object::Builtin(Builtin::Expired));
                if known.is_none() {
                    break;
                }
            }
            Err(this.repeat(|this| {
                this.exit_unless(it.test_before.as_ref(), exit)?;
                after_test(this, exit)
            }))
        })
    }

    fn for_of(&mut self, it: &'a ForOf) -> Flow<()> {
        // The loop's own names already hide outer ones here.
        let array = self.scoped(|this| {
            this.declare(&it.declarations, &[])?;
            this.expression(&it.array)
        })?;
        let with = |this: &mut Self, element| {
            this.scoped(|this| {
                this.declare(&it.declarations, &[])?;
                this.destructure(&it.element, element)?;
                this.join_at(Some(it.targets.next), |this, _| this.statement(&it.body))
            })
        };
        if it.is_over_keys {
            return self.join_at(Some(it.targets.exit), |this, _| this.for_in(&array, with));
        }
        let body = |this: &mut Self, index| {
            this.element_inside(&array, index).and_then(|it| with(this, it))
        };
        // The body may make a list longer or shorter.
        let can_grow = self.may_grow(&array);
        let length = self.nested(it.array.span, |this| {
            this.check_access(&array, None, READ);
            this.length(&array)
        })?;
        if (!self.may_loop() || self.graph.constant(length) == Some(0.0))
            && !can_grow
            && let Some(length) = self.fixed(length).filter(|&it| it <= limits::UNROLLED as f64)
        {
            let length = Length::Short(length as usize);
            return self.join_at(Some(it.targets.exit), |this, _| this.each(0, length, body));
        }
        let end = |this: &mut Self| if can_grow { this.length(&array) } else { Ok(length) };
        self.count(0, end, Some(it.targets.exit), body)
    }

    /// Finds the position of the case to start at, then runs each case from there on.
    fn switch(&mut self, it: &'a Switch) -> Flow<()> {
        let subject = self.expression(&it.subject)?;
        self.declare(&it.declarations, &[])?;
        let start = self.matching_case(it, &subject)?;
        let start = self.number_of(&start)?;
        self.join_at(Some(it.exit), |this, _| {
            let mut falls_through = false;
            for (position, (_, statements)) in it.cases.iter().enumerate() {
                let may_start_later = (position + 1..=it.cases.len()).any(|later| {
                    let later = this.graph.number(later as u32);
                    this.graph.may_equal(start, later)
                });
                let position = this.graph.number(position as u32);
                if !std::mem::take(&mut falls_through) && !this.graph.may_equal(start, position) {
                    continue;
                }
                let reached = match may_start_later {
                    true => this.graph.binary(Binary::LessOrEqual, start, position),
                    false => this.graph.boolean(true),
                };
                let undefined = this.undefined();
                let run = |this: &mut Self| {
                    this.statements(statements)?;
                    falls_through = true;
                    // A cell may start at the next case, and so pass over these declarations.
                    this.uninitialize(&it.declarations);
                    Ok(this.undefined())
                };
                this.only_if(reached, undefined, run)?;
            }
            Ok(())
        })
    }

    fn matching_case(&mut self, it: &'a Switch, subject: &Value) -> Flow {
        self.join(None, |this, found| {
            let mut default = it.cases.len();
            for (position, (test, _)) in it.cases.iter().enumerate() {
                let Some(test) = test else {
                    default = position;
                    continue;
                };
                let value = this.expression(test)?;
                let matches = this.equal((subject, &it.subject), (&value, test), true)?;
                this.divert((matches, true), found, |this| Ok(this.constant(position as u32)))?;
            }
            Ok(this.constant(default as u32))
        })
    }
}
