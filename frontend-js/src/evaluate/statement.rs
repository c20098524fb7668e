//! Evaluates statements.

use super::{Evaluator, Flow, Value};
use crate::graph::{Binary, Label};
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
        self.join_at(Some(it.targets.exit), |this, exit| {
            Err(this.repeat(|this| {
                this.exit_unless(it.test_before.as_ref(), exit)?;
                this.join_at(Some(it.targets.next), |this, _| this.statement(&it.body))?;
                it.update.as_ref().map(|it| this.expression(it)).transpose()?;
                this.exit_unless(it.test_after.as_ref(), exit)
            }))
        })
    }

    fn for_of(&mut self, it: &'a ForOf) -> Flow<()> {
        // The loop's own names already hide outer ones here.
        let array = self.scoped(|this| {
            this.declare(&it.declarations, &[])?;
            this.expression(&it.array)
        })?;
        let length = self.nested(it.array.span, |this| this.length(&array))?;
        self.count(0, length, Some(it.targets.exit), |this, index| {
            this.scoped(|this| {
                this.declare(&it.declarations, &[])?;
                let element = this.element(&array, index)?;
                this.destructure(&it.element, element)?;
                this.join_at(Some(it.targets.next), |this, _| this.statement(&it.body))
            })
        })
    }

    /// Finds the position of the case to start at, then runs each case from there on.
    fn switch(&mut self, it: &'a Switch) -> Flow<()> {
        let subject = self.expression(&it.subject)?;
        self.declare(&it.declarations, &[])?;
        let start = self.matching_case(it, &subject)?;
        let start = self.number_of(&start)?;
        self.join_at(Some(it.exit), |this, _| {
            for (position, (_, statements)) in it.cases.iter().enumerate() {
                let reached = this.graph.with(start, Binary::LessOrEqual, position as u32);
                let undefined = this.undefined();
                let run = |this: &mut Self| {
                    this.statements(statements)?;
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
